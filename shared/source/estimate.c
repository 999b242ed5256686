#include "shared/source/estimate.h"

constexpr int64_t SAMPLE_ITEMS = 1000;

int64_t estimate_items(Collection source, Value filter) {
    Error ignored;
    g_autoptr(bson_t) size = store_read(source, BCON_NEW("count", BCON_UTF8(source.name)), &ignored);
    int64_t total = size ? value_integer(value_field(value_of_bson(size), "n")) : -1;
    int64_t sampled = MIN(SAMPLE_ITEMS, total / LEAST_ITEMS_PER_SAMPLED);
    if (value_empty(filter) || sampled == 0) {
        return total;
    }
    g_autoptr(bson_t) match = value_to_bson(filter);
    g_autoptr(bson_t) stages = bson_new();
    array_push(stages, 0, BCON_NEW("$sample", "{", "size", BCON_INT64(sampled), "}"));
    array_push(stages, 1, BCON_NEW("$match", BCON_DOCUMENT(match)));
    array_push(stages, 2, BCON_NEW("$count", "n"));
    g_autoptr(bson_t) reply = store_read(
        source,
        BCON_NEW("aggregate", BCON_UTF8(source.name), "pipeline", BCON_ARRAY(stages), "cursor", "{", "}"),
        &ignored);
    if (!reply) {
        return -1;
    }
    Value batch = value_at_path(value_of_bson(reply), "cursor.firstBatch");
    return total * value_integer(value_field(value_field(batch, "0"), "n")) / sampled;
}
