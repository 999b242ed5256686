#include "shared/receipt/reject.h"

constexpr size_t PART_BYTES = 2 << 20;

Collection rejects_in(Connection *target, const char *repository) {
    return (Collection){target, repository, "rejects"};
}

GPtrArray *reject_documents(const Reject *reject, const Assignment *assignment, const char *step) {
    GPtrArray *documents = g_ptr_array_new_with_free_func((GDestroyNotify)bson_destroy);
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
            BCON_APPEND(document, "phase", BCON_UTF8(reject->phase == SKIP_IN_WRITE ? "write" : "process"),
                        "error", BCON_UTF8(text));
            value_append_to(document, "partition",
                            value_empty(assignment->context) ? (Value){} : assignment->context);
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
