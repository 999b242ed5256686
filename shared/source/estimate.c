#include "shared/source/estimate.h"

constexpr int64_t SAMPLE_ITEMS = 1000;

static int64_t count_all(Collection source, Error *error) {
    g_autoptr(bson_t) size = store_read(source, BCON_NEW("count", BCON_UTF8(source.name)), error);
    return size ? value_integer(value_field(value_of_bson(size), "n")) : -1;
}

static bool match_sample(Collection source, Value filter, Estimate *estimate, Error *error) {
    g_autoptr(bson_t) match = value_to_bson(filter);
    g_autoptr(bson_t) sums = BCON_NEW("_id", BCON_NULL, "n", "{", "$sum", BCON_INT32(1), "}");
    BCON_APPEND(sums, "bytes", "{", "$sum", "{", "$bsonSize", "$$ROOT", "}", "}");
    g_autoptr(bson_t) stages = bson_new();
    array_push(stages, 0, BCON_NEW("$sample", "{", "size", BCON_INT64(estimate->sampled), "}"));
    array_push(stages, 1, BCON_NEW("$match", BCON_DOCUMENT(match)));
    array_push(stages, 2, BCON_NEW("$group", BCON_DOCUMENT(sums)));
    g_autoptr(bson_t) reply = store_read(
        source,
        BCON_NEW("aggregate", BCON_UTF8(source.name), "pipeline", BCON_ARRAY(stages), "cursor", "{", "}"),
        error);
    if (!reply) {
        return false;
    }
    Value found = value_field(value_at_path(value_of_bson(reply), "cursor.firstBatch"), "0");
    estimate->matched = value_integer(value_field(found, "n"));
    estimate->matched_bytes = value_integer(value_field(found, "bytes"));
    return true;
}

int64_t estimate_items(Collection source, Value filter) {
    Error ignored;
    int64_t total = count_all(source, &ignored);
    Estimate estimate = {.total = total, .sampled = MIN(SAMPLE_ITEMS, total / LEAST_ITEMS_PER_SAMPLED)};
    if (value_empty(filter) || estimate.sampled == 0) {
        return total;
    }
    return match_sample(source, filter, &estimate, &ignored) ? total * estimate.matched / estimate.sampled
                                                             : -1;
}

int64_t estimate_sample_size(int64_t total, int64_t most) {
    return total <= SAMPLE_ITEMS ? total : MIN(most, total / LEAST_ITEMS_PER_SAMPLED);
}

bool estimate_size(Collection source, Value filter, Estimate *estimate, Error *error) {
    int64_t total = count_all(source, error);
    *estimate = (Estimate){.total = total, .sampled = estimate_sample_size(total, SAMPLE_ITEMS)};
    return total == 0 || (total > 0 && match_sample(source, filter, estimate, error));
}
