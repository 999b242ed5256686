#include "reader_node/command/command.h"
#include "reader_node/command/terminal.h"
#include "reader_node/repository/orders.h"
#include "reader_node/repository/step_record.h"
#include "shared/node/log.h"
#include "shared/step/keys.h"

// Null stands for `default`.
static void append_setting(bson_t *changes, const char *name, const char *text) {
    char *end = nullptr;
    double number = g_ascii_strtod(text, &end);
    if (g_str_equal(text, "default")) {
        BSON_APPEND_NULL(changes, name);
    } else if (end != text && *end == '\0') {
        BSON_APPEND_DOUBLE(changes, name, number);
    } else {
        BSON_APPEND_UTF8(changes, name, text);
    }
}

static bool check_values(const bson_t *changes, Error *error) {
    g_autoptr(bson_t) limits = bson_new();
    FOR_EACH_FIELD (change, value_of_bson(changes)) {
        if (change.value.type != BSON_TYPE_NULL) {
            value_append_to(limits, change.name, change.value);
        }
    }
    return throttle_read(value_of_bson(limits), &(Throttle){}, error);
}

static bool read_changes(const char *const *settings, bson_t *changes, Error *error) {
    for (const char *const *setting = settings; *setting; setting++) {
        g_autofree char *text = g_utf8_make_valid(*setting, -1);
        g_auto(GStrv) parts = g_strsplit(text, "=", 2);
        if (g_strv_length(parts) < 2) {
            return FAIL(error, ERROR_USAGE, "`%.100s` is no setting; write rate=N or max_lag=SECONDS", text);
        }
        if (!vocabulary_find(&(Vocabulary){.what = "limit", .known = THROTTLE_KEYS}, parts[0], nullptr,
                             nullptr, error)) {
            return false;
        }
        if (bson_has_field(changes, parts[0])) {
            return FAIL(error, ERROR_USAGE, "`%s` is given twice; remove one", parts[0]);
        }
        append_setting(changes, parts[0], parts[1]);
    }
    return check_values(changes, error);
}

static void show_step(const bson_t *record, Throttle ordered) {
    Throttle own = {};
    throttle_read(value_field(value_of_bson(record), "throttle"), &own, &(Error){});
    g_autofree char *limits =
        throttle_describe(throttle_overlay(ordered, throttle_overlay(own, DEFAULT_THROTTLE)));
    print_line("The step `%s` has %s.", step_record_name(record), limits);
}

static bool show(const Execution *execution, Error *error) {
    Throttle ordered = {};
    g_autoptr(GPtrArray) records = step_records_read(execution, error);
    if (!records || !order_read_throttle(execution, &ordered, error)) {
        return false;
    }
    g_autofree char *order = throttle_describe(ordered);
    if (*order) {
        print_line("Instance %s has %s in place of the job file's, in every step and after a restart too.",
                   execution->instance, order);
    } else {
        print_line("Instance %s has the limits of its job file.", execution->instance);
    }
    for (guint index = 0; index < records->len; index++) {
        const bson_t *record = records->pdata[index];
        if (bson_has_field(record, "definition") && !has_status(record, STATUS_COMPLETED)) {
            show_step(record, ordered);
        }
    }
    return true;
}

ExitCode command_throttle(const Invocation *invocation) {
    Error error = {};
    g_autoptr(bson_t) changes = bson_new();
    g_autoptr(Execution) execution =
        read_changes(invocation->operands + 1, changes, &error)
            ? execution_visit(&invocation->settings, invocation->operands[0], &error)
            : nullptr;
    if (!execution) {
        return startup_failed(&error);
    }
    bool completed = has_status(execution->newest, STATUS_COMPLETED);
    if (completed || has_status(execution->newest, STATUS_ABANDONED)) {
        LOG_WARNING_EVENT("job.refused", &(LogScope){.instance = execution->instance}, nullptr,
                          "nothing to throttle: instance %s %s", execution->instance,
                          completed ? "has completed already" : "is abandoned");
        return completed ? EXIT_ALREADY_COMPLETED : EXIT_FAILED;
    }
    return (bson_empty(changes) || order_throttle(execution, changes, &error)) && show(execution, &error)
               ? EXIT_COMPLETED
               : startup_failed(&error);
}
