#include "reader_node/target/clashes.h"

#include "shared/source/position.h"
#include "shared/source/stream.h"

// `*id` is the `_id` of the first row of `rows` that passes `filter` and for which `lookup` finds one, or
// nullptr.
static bool find_clash(Collection rows, bson_t *filter, bson_t *lookup, char **id, Error *error) {
    g_autoptr(bson_t) owned_filter = filter;
    g_autoptr(bson_t) owned_lookup = lookup;
    BSON_APPEND_UTF8(owned_lookup, "as", "clash");
    bson_t *stages = BCON_NEW("0", "{", "$match", BCON_DOCUMENT(owned_filter), "}", "1", "{", "$lookup",
                              BCON_DOCUMENT(owned_lookup), "}");
    array_push(stages, 2, BCON_NEW("$match", "{", "clash.0", "{", "$exists", BCON_BOOL(true), "}", "}"));
    array_push(stages, 3, BCON_NEW("$limit", BCON_INT32(1)));
    array_push(stages, 4, BCON_NEW("$project", "{", "_id", BCON_INT32(1), "}"));
    g_auto(Stream) stream = {.client = client_open(rows.connection)};
    stream_aggregate(&stream, (Place){.database = rows.database, .collection = rows.name}, stages,
                     READ_PRIMARY);
    Value row;
    if (!stream_next(&stream, &row, error)) {
        return false;
    }
    *id = value_missing(row) ? nullptr : value_excerpt(value_field(row, "_id"));
    return true;
}

static bool check_ids(const StepRun *run, Range range, Error *error) {
    g_autoptr(bson_t) scope = value_to_bson(run->step->scope);
    bson_t *kept = filter_both(BCON_NEW("$nor", "[", BCON_DOCUMENT(scope), "]"), filter_of_id_range(range));
    bson_t *lookup = BCON_NEW("from", BCON_UTF8(step_run_destination(run).name), "localField", "_id",
                              "foreignField", "_id");
    g_autofree char *id = nullptr;
    return find_clash(run->survey->target.collection, kept, lookup, &id, error) &&
           (!id ||
            FAIL(error, ERROR_PERMANENT,
                 "a result has the _id %s, like a row of the target outside the scope; nothing was published",
                 id));
}

// The rows that the index holds.
static bson_t *covered_by(Value index) {
    bson_t *partial = value_to_bson(value_field(index, "partialFilterExpression"));
    if (!value_integer(value_field(index, "sparse"))) {
        return partial;
    }
    g_autoptr(bson_t) present = bson_new();
    uint32_t count = 0;
    FOR_EACH_FIELD (field, value_field(index, "key")) {
        array_push(present, count++, BCON_NEW(field.name, "{", "$exists", BCON_BOOL(true), "}"));
    }
    return filter_both(partial, BCON_NEW("$or", BCON_ARRAY(present)));
}

// Finds the target's rows with the same key and another `_id`.
static bson_t *lookup_by_index(const char *target, Value index) {
    g_autoptr(bson_t) variables = BCON_NEW("id", "$_id");
    g_autoptr(bson_t) stages = bson_new();
    g_autoptr(bson_t) covered = covered_by(index);
    array_push(stages, 0, BCON_NEW("$match", BCON_DOCUMENT(covered)));
    array_push(stages, 1, BCON_NEW("$match", "{", "$expr", "{", "$ne", "[", "$_id", "$$id", "]", "}", "}"));
    uint32_t count = 2;
    FOR_EACH_FIELD (field, value_field(index, "key")) {
        g_autofree char *path = g_strconcat("$", field.name, nullptr);
        g_autofree char *variable = g_strdup_printf("$$key%u", count);
        BSON_APPEND_UTF8(variables, variable + 2, path);
        array_push(stages, count++,
                   BCON_NEW("$match", "{", "$expr", "{", "$eq", "[", BCON_UTF8(path), BCON_UTF8(variable),
                            "]", "}", "}"));
    }
    return BCON_NEW("from", BCON_UTF8(target), "let", BCON_DOCUMENT(variables), "pipeline",
                    BCON_ARRAY(stages));
}

// Even an old row within the scope is in the way, as it may belong to a later transaction.
static bool check_index(const StepRun *run, Value index, Error *error) {
    g_autofree char *id = nullptr;
    return find_clash(step_run_destination(run), covered_by(index),
                      lookup_by_index(run->step->target.collection, index), &id, error) &&
           (!id || FAIL(error, ERROR_PERMANENT,
                        "the result with _id %s has the same key in the unique index %s as a row of the "
                        "target with another _id, "
                        "and the scope is too large to be published at once; nothing was published. Remove "
                        "that row, or "
                        "rebuild a smaller scope, or give each key the same _id in every run",
                        id, value_text(value_field(index, "name"))));
}

bool clashes_check(const StepRun *run, Range range, Error *error) {
    const GPtrArray *indexes = run->survey->target.indexes;
    for (guint number = 0; number < indexes->len; number++) {
        if (index_is_unique(indexes->pdata[number]) &&
            !check_index(run, value_of_bson(indexes->pdata[number]), error)) {
            return false;
        }
    }
    return check_ids(run, range, error);
}
