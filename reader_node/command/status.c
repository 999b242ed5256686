#include "reader_node/command/command.h"
#include "reader_node/command/terminal.h"
#include "reader_node/command/workers.h"
#include "reader_node/repository/history.h"
#include "reader_node/repository/roster.h"
#include "shared/step/counts.h"
#include "shared/step/keys.h"

constexpr long SHOWN_CONTEXT_CHARACTERS = 500;

static const char *text_of(Value document, const char *name) {
    const char *text = value_text(value_field(document, name));
    return text ? text : "";
}

static char *time_of(Value document, const char *name) {
    g_autoptr(GDateTime) time =
        g_date_time_new_from_unix_local(value_integer(value_field(document, name)) / 1000);
    return time ? g_date_time_format(time, "%F %T") : g_strdup("");
}

static char *parameters_of(Value instance) {
    Value parameters = value_field(instance, "parameters");
    return value_empty(parameters) ? g_strdup("") : value_json(parameters);
}

static void print_list(Value instances) {
    if (value_empty(instances)) {
        puts("No job has run yet.");
        return;
    }
    printf("%-20s %-20s %-11s %-19s %12s %12s  %s\n", "INSTANCE", "JOB", "STATUS", "CREATED", "READ",
           "WRITTEN", "PARAMETERS");
    FOR_EACH_FIELD (entry, instances) {
        Counts sum = {};
        FOR_EACH_FIELD (step, value_field(entry.value, "steps")) {
            Counts counts = counts_from(value_field(step.value, "counts"));
            counts_add(&sum, &counts);
        }
        g_autofree char *created = time_of(entry.value, "created_at");
        g_autofree char *parameters = parameters_of(entry.value);
        print_line("%-20s %-20s %-11s %-19s %12" PRId64 " %12" PRId64 "  %s",
                   text_of(entry.value, "instance"), text_of(entry.value, "job"),
                   history_step_is_paused(entry.value) ? "PAUSED" : text_of(entry.value, "status"), created,
                   sum.read, sum.written, parameters);
    }
}

static void append_value(GString *line, const char *name, Value context) {
    Value bound = value_field(context, name);
    if (!value_missing(bound) && bound.type != BSON_TYPE_NULL) {
        g_autofree char *text = value_excerpt(bound);
        g_string_append_printf(line, "  %s %s", name, text);
    }
}

// The bounds, a file's size, or whatever a custom partitioner has given.
static void append_values(GString *line, Value context) {
    if (!value_missing(value_field(context, "layout"))) {
        append_value(line, "size", context);
        return;
    }
    FOR_EACH_FIELD (field, context) {
        if (!g_strv_contains(WORD_LIST("name", "number", "parent"), field.name)) {
            append_value(line, field.name, context);
        }
    }
}

static void print_partition(Value partition) {
    Value remaining = value_field(partition, "remaining");
    Value next = value_at_path(value_field(remaining, "0"), "from");
    if (*text_of(partition, "name")) {
        Counts counts = counts_from(value_field(partition, "counts"));
        g_autofree char *summary = counts_describe(&counts);
        g_autoptr(GString) values = g_string_new(nullptr);
        append_values(values, value_field(partition, "context"));
        print_line("    %s  %s  %s%s", text_of(partition, "name"),
                   value_empty(remaining) ? "COMPLETED" : "UNFINISHED", summary, values->str);
    } else if (!value_empty(next)) {
        g_autofree char *position = value_excerpt(next);
        print_line("    goes on from %s", position);
    }
}

static void print_context(int indent, Value owner) {
    Value context = value_field(owner, "context");
    if (!value_empty(context)) {
        g_autofree char *json = value_json(context);
        bool cut = g_utf8_strlen(json, -1) > SHOWN_CONTEXT_CHARACTERS;
        g_autofree char *shown = cut ? g_utf8_substring(json, 0, SHOWN_CONTEXT_CHARACTERS) : nullptr;
        print_line("%*scontext %s%s", indent, "", cut ? shown : json,
                   cut ? "... (--json has all of it)" : "");
    }
}

static void print_error(int indent, Value owner) {
    if (*text_of(owner, "error")) {
        print_line("%*serror: %s", indent, "", text_of(owner, "error"));
    }
}

static void print_pause(int indent, Value step) {
    Value approval = value_field(step, "approved");
    if (*text_of(step, "prompt") && !value_empty(approval)) {
        g_autofree char *time = time_of(approval, "at");
        print_line("%*sapproved by %s at %s: %s", indent, "", text_of(approval, "by"), time,
                   text_of(step, "prompt"));
    } else if (*text_of(step, "prompt") && history_step_is_paused(step)) {
        print_line("%*swaits for `chunkline approve`: %s", indent, "", text_of(step, "prompt"));
    }
}

// An exit status that a script has chosen does not tell whether the step failed. The caller frees it.
static char *outcome_of(Value record) {
    const char *status = text_of(record, "status");
    const char *exit_status = text_of(record, "exit_status");
    return g_str_has_prefix(exit_status, status) ? g_strdup(exit_status)
           : *exit_status                        ? g_strdup_printf("%s (%s)", status, exit_status)
                                                 : g_strdup(status);
}

static void print_steps(int indent, Value owner) {
    FOR_EACH_FIELD (step, value_field(owner, "steps")) {
        Counts counts = counts_from(value_field(step.value, "counts"));
        g_autofree char *summary = counts_describe(&counts);
        g_autofree char *outcome = outcome_of(step.value);
        bool counted = memcmp(&counts, &(Counts){}, sizeof counts) != 0;
        print_line("%*s%s  %s  %s", indent, "", text_of(step.value, "step"), outcome, counted ? summary : "");
        print_pause(indent + 2, step.value);
        // A failure that the flow has handled shows nowhere else.
        if (!g_str_has_suffix(text_of(owner, "error"), text_of(step.value, "error"))) {
            print_error(indent + 2, step.value);
        }
        print_context(indent + 2, step.value);
        FOR_EACH_FIELD (partition, value_field(step.value, "partitions")) {
            print_partition(partition.value);
        }
    }
}

static void print_instance(Value instance) {
    g_autofree char *parameters = parameters_of(instance);
    g_autofree char *outcome = outcome_of(instance);
    print_line("%s  %s  %s  %s", text_of(instance, "instance"), text_of(instance, "job"), outcome,
               parameters);
    print_context(2, instance);
    puts("\nSteps:");
    print_steps(2, instance);
    puts("\nExecutions:");
    FOR_EACH_FIELD (execution, value_field(instance, "executions")) {
        g_autofree char *started = time_of(execution.value, "started_at");
        g_autofree char *ending = outcome_of(execution.value);
        print_line("  %" PRId64 "  %s  %s  by %s", value_integer(value_field(execution.value, "number")),
                   started, ending, text_of(execution.value, "reader"));
        print_steps(5, execution.value);
        print_context(5, execution.value);
        print_error(5, execution.value);
    }
}

static void print_workers(Value workers) {
    if (value_empty(workers)) {
        puts("No worker is live.");
        return;
    }
    printf("%-30s %8s %8s %6s  %-8s %s\n", "WORKER ON", "PID", "THREADS", "UNITS", "VERSION", "SINCE");
    FOR_EACH_FIELD (worker, workers) {
        g_autofree char *since = time_of(worker.value, "started_at");
        print_line("%-30s %8" PRId64 " %8" PRId64 " %6" PRId64 "  %-8s %s", text_of(worker.value, "host"),
                   value_integer(value_field(worker.value, "pid")),
                   value_integer(value_field(worker.value, "threads")),
                   value_integer(value_field(worker.value, "units")), text_of(worker.value, "version"),
                   since);
    }
}

static Value array_of(const bson_t *array) {
    return (Value){bson_get_data(array), array->len, BSON_TYPE_ARRAY};
}

static void show(const Invocation *invocation, Value view, void (*print)(Value)) {
    if (invocation_has(invocation, "--json")) {
        g_autofree char *json = value_json(view);
        print_line("%s", json);
    } else {
        print(view);
    }
}

// Under the rest of a text, where none is not worth a line.
static void append_workers(Value workers) {
    if (!value_empty(workers)) {
        puts("");
        print_workers(workers);
    }
}

static bool show_instance(const Invocation *invocation, const Repository *repository, Value rosters,
                          Error *error) {
    g_autoptr(bson_t) history = history_of(repository, invocation->operands[0], error);
    if (!history) {
        return false;
    }
    g_autoptr(bson_t) view = workers_add_to(value_of_bson(history), rosters);
    Value workers = value_field(value_of_bson(view), "workers");
    if (invocation_has(invocation, "--workers")) {
        show(invocation, workers, print_workers);
        return true;
    }
    show(invocation, value_of_bson(view), print_instance);
    append_workers(invocation_has(invocation, "--json") ? (Value){} : workers);
    return true;
}

static bool show_all(const Invocation *invocation, const Repository *repository, Value rosters,
                     Error *error) {
    if (invocation_has(invocation, "--workers")) {
        g_autoptr(bson_t) workers = workers_gather(&invocation->settings, rosters);
        show(invocation, array_of(workers), print_workers);
        return true;
    }
    g_autoptr(bson_t) history = history_list(repository, error);
    if (!history) {
        return false;
    }
    g_autoptr(bson_t) views = bson_new();
    uint32_t count = 0;
    FOR_EACH_FIELD (instance, value_of_bson(history)) {
        array_push(views, count++, workers_add_to(instance.value, rosters));
    }
    show(invocation, array_of(views), print_list);
    if (!invocation_has(invocation, "--json")) {
        g_autoptr(bson_t) workers = workers_gather(&invocation->settings, rosters);
        append_workers(array_of(workers));
    }
    return true;
}

ExitCode command_status(const Invocation *invocation) {
    Error error = {};
    Repository repository;
    g_autoptr(bson_t) rosters = repository_open(&repository, &invocation->settings, &error)
                                    ? rosters_read(&repository, &error)
                                    : nullptr;
    bool shown = rosters && (invocation->operands[0] ? show_instance : show_all)(
                                invocation, &repository, value_of_bson(rosters), &error);
    return shown ? EXIT_COMPLETED : startup_failed(&error);
}
