#include "reader_node/command/command.h"
#include "reader_node/command/printing.h"
#include "reader_node/replay/reject_reader.h"
#include "shared/node/log.h"

#include <errno.h>
#include <signal.h>

// Canonical Extended JSON, or nullptr unless that reads back as the same bytes. It does not for invalid
// UTF-8, or for a field with a name such as `$date`. The caller frees it with bson_free.
static char *spell_exactly(const bson_t *document) {
    size_t length = 0;
    char *json = bson_as_canonical_extended_json(document, &length);
    g_autoptr(bson_t) again = json && g_utf8_validate_len(json, length, nullptr)
                                  ? bson_new_from_json((const uint8_t *)json, (ssize_t)length, nullptr)
                                  : nullptr;
    if (!again || !bson_equal(again, document)) {
        g_clear_pointer(&json, bson_free);
    }
    return json;
}

static bool print_exactly(const char *name, Value document) {
    bson_t view;
    char *json = bson_init_static(&view, document.data, document.size) ? spell_exactly(&view) : nullptr;
    bool spelt = json;
    if (spelt) {
        printf(", \"%s\" : %s", name, json);
    }
    bson_free(json);
    return spelt;
}

static void print_reject(const char *step, const StoredReject *reject) {
    g_autoptr(bson_t) fields = BCON_NEW("step", BCON_UTF8(step));
    bson_append_utf8(fields, "phase", -1, reject->phase, -1);
    bson_append_utf8(fields, "error", -1, reject->error, -1);
    bson_append_utf8(fields, "partition", -1, value_text(value_field(reject->partition, "name")), -1);
    g_autofree char *opening = value_json(value_of_bson(fields));
    printf("%.*s", (int)(strlen(opening) - strlen(" }")), opening);
    if (!print_exactly("item", reject->item)) {
        g_autoptr(bson_t) key = bson_new();
        value_append_to(key, "_id", value_field(reject->item, "_id"));
        print_exactly("item_key", value_of_bson(key));
        g_autofree char *encoded = g_base64_encode(reject->item.data, reject->item.size);
        printf(", \"item_base64\" : \"%s\"", encoded);
    }
    puts(" }");
}

// `*refusal` is the errno of a write that failed.
static bool print_step(const Execution *execution, const bson_t *record, int *refusal, Error *error) {
    g_auto(RejectReader) reader = {};
    if (!reject_reader_open(&reader, execution, record, error)) {
        return false;
    }
    bool any = false;
    for (StoredReject reject; !*refusal; any = true) {
        if (!reject_reader_next(&reader, &reject, error)) {
            return false;
        }
        if (value_missing(reject.id)) {
            break;
        }
        print_reject(step_record_name(record), &reject);
        *refusal = ferror(stdout) ? errno : 0;
    }
    int64_t counted = value_integer(value_at_path(value_of_bson(record), "counts.skipped"));
    if (!any && counted > 0 && has_status(record, STATUS_COMPLETED)) {
        LOG_WARNING_EVENT("rejects.missing", nullptr, nullptr,
                          "the step `%s` counts %" PRId64
                          " skipped items, but %s has none: they were deleted, or a replay has yet to count "
                          "them, or the connection leads elsewhere",
                          step_record_name(record), counted, reader.rejects.connection->label);
    }
    return true;
}

ExitCode command_rejects(const Invocation *invocation) {
    signal(SIGPIPE, SIG_IGN);
    Error error = {};
    g_autoptr(Execution) execution = execution_visit(&invocation->settings, invocation->operands[0], &error);
    g_autoptr(GPtrArray) records = execution ? step_records_read(execution, &error) : nullptr;
    if (!records || !step_records_check_formats(execution, &error)) {
        return startup_failed(&error);
    }
    int refusal = 0;
    for (guint index = 0; !refusal && index < records->len; index++) {
        if (step_record_may_have_rejects(records->pdata[index]) &&
            !print_step(execution, records->pdata[index], &refusal, &error)) {
            return startup_failed(&error);
        }
    }
    return printing_conclude(refusal);
}
