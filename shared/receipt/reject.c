#include "shared/receipt/reject.h"

constexpr size_t PART_BYTES = 2 << 20;

Collection rejects_in(Connection *target, const char *repository) {
    return (Collection){target, repository, "rejects"};
}

const char *skip_phase_name(SkipPhase phase) {
    static const char *const NAMES[] = {
        [SKIP_IN_PROCESS] = "process", [SKIP_IN_WRITE] = "write", [SKIP_IN_READ] = "read"};
    return NAMES[phase];
}

// A file's layout may be far larger than its records.
static void append_partition(bson_t *document, Value context) {
    bool of_file =
        !value_missing(value_field(context, "layout")) && !value_missing(value_field(context, "hash"));
    g_autoptr(bson_t) kept = bson_new();
    FOR_EACH_FIELD (field, context) {
        if (!of_file || !g_str_equal(field.name, "layout")) {
            value_append_to(kept, field.name, field.value);
        }
    }
    if (!bson_empty(kept)) {
        BSON_APPEND_DOCUMENT(document, "partition", kept);
    }
}

GPtrArray *reject_documents(const Reject *reject, const Assignment *assignment, const char *step) {
    GPtrArray *documents = document_list_new();
    size_t size = 0;
    const uint8_t *item = g_bytes_get_data(reject->item, &size);
    for (size_t offset = 0; offset < size; offset += PART_BYTES) {
        g_autoptr(bson_t) id = BCON_NEW("instance", BCON_UTF8(assignment->instance), "step", BCON_UTF8(step),
                                        "duty", BCON_INT32(assignment->duty));
        BCON_APPEND(id, "ticket", BCON_INT64(assignment->ticket), "number", BCON_INT64(reject->number),
                    "part", BCON_INT32((int32_t)documents->len));
        bson_t *document = BCON_NEW("_id", BCON_DOCUMENT(id));
        if (offset == 0) {
            g_autofree char *text = g_utf8_make_valid(reject->error, -1);
            BCON_APPEND(document, "phase", BCON_UTF8(skip_phase_name(reject->phase)), "error",
                        BCON_UTF8(text));
            append_partition(document, assignment->context);
            BSON_APPEND_INT32(document, "size", (int32_t)size);
        }
        BSON_APPEND_BINARY(document, "data", BSON_SUBTYPE_BINARY, item + offset,
                           (uint32_t)MIN(size - offset, PART_BYTES));
        g_ptr_array_add(documents, document);
    }
    return documents;
}

bson_t *rejects_of_step(const char *instance, const char *step) {
    return filter_ids_starting(BCON_NEW("instance", BCON_UTF8(instance), "step", BCON_UTF8(step)));
}

bson_t *reject_parts(Value id) {
    g_autoptr(bson_t) whole = value_to_bson(id);
    bson_t *prefix = bson_new();
    bson_copy_to_excluding_noinit(whole, prefix, "part", nullptr);
    return filter_ids_starting(prefix);
}

bson_t *rejects_in_one_part(const bson_t *ids) {
    return BCON_NEW("_id", "{", "$in", BCON_ARRAY(ids), "}", "size", "{", "$lte", BCON_INT64(PART_BYTES),
                    "}");
}

bool fail_past_skip_limit(int64_t limit, Error *error) {
    return limit > 0 &&
           FAIL_WITHIN(error,
                       "more items are bad than the skip_limit of %" PRId64 " allows; mend them, or raise it",
                       limit);
}

void item_blame(Value item, Error *error) {
    g_autofree char *id = value_excerpt(value_field(item, "_id"));
    error_prefix(error, "the item with _id %s", id);
}

Value reject_item_start(Value first_part) {
    constexpr uint32_t HEADER = 5; // the length and the subtype
    Value data = value_field(first_part, "data");
    return data.size > HEADER ? (Value){data.data + HEADER, data.size - HEADER, BSON_TYPE_DOCUMENT}
                              : (Value){};
}
