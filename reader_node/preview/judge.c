#include "reader_node/preview/judge.h"

#include "reader_node/preview/holders.h"
#include "reader_node/preview/legible.h"
#include "reader_node/target/staging.h"

struct Judge {
    const Survey *survey;
    Client client;
    Holders *keyed;     // by the step's key
    GPtrArray *uniques; // of Holders, for each unique index
    GPtrArray *stored;  // of GBytes: the item's results under the `_id`s of what they replace
};

// Of a rebuild's target, only the documents outside the scope stay.
static bson_t *staying(const StepDefinition *step) {
    if (step->mode != WRITE_REBUILD) {
        return bson_new();
    }
    g_autoptr(bson_t) scope = value_to_bson(step->scope);
    return value_missing(step->scope) ? nullptr : BCON_NEW("$nor", "[", BCON_DOCUMENT(scope), "]");
}

static void add_index(Judge *judge, Value spec) {
    if (!value_missing(value_field(spec, "partialFilterExpression")) ||
        !value_missing(value_field(spec, "collation")) ||
        // A look-up would then be in the collection's collation, and could not use the index.
        catalog_is_collated(&judge->survey->target)) {
        return;
    }
    g_autoptr(GStrvBuilder) paths = g_strv_builder_new();
    FOR_EACH_FIELD (field, value_field(spec, "key")) {
        g_strv_builder_add(paths, field.name);
    }
    g_ptr_array_add(judge->uniques, holders_new(value_text(value_field(spec, "name")),
                                                g_strv_builder_end(paths), staying(judge->survey->step)));
}

Judge *judge_new(const Survey *survey) {
    Judge *judge = g_new(Judge, 1);
    *judge = (Judge){survey, client_open(survey->target.collection.connection),
                     holders_new("key", g_strdupv(survey->step->key), bson_new()),
                     g_ptr_array_new_with_free_func((GDestroyNotify)holders_destroy),
                     g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref)};
    if (survey->step->mode == WRITE_DELETE) {
        return judge;
    }
    g_ptr_array_add(judge->uniques, holders_new("_id_", g_strdupv((char **)ID_KEY), staying(survey->step)));
    for (guint number = 0; number < survey->target.indexes->len; number++) {
        const bson_t *index = survey->target.indexes->pdata[number];
        if (index_is_unique(index)) {
            add_index(judge, value_of_bson(index));
        }
    }
    return judge;
}

void judge_destroy(Judge *judge) {
    holders_destroy(judge->keyed);
    g_ptr_array_unref(judge->uniques);
    g_ptr_array_unref(judge->stored);
    client_close(&judge->client);
    g_free(judge);
}

size_t judge_bytes(const Judge *judge) {
    size_t bytes = holders_bytes(judge->keyed);
    for (guint number = 0; number < judge->uniques->len; number++) {
        bytes += holders_bytes(judge->uniques->pdata[number]);
    }
    return bytes;
}

// The server says, since a validator may use any of its operators.
static bool satisfies(const Judge *judge, Value document, Value query, bool *matches, Error *error) {
    *matches = value_empty(query);
    if (*matches) {
        return true;
    }
    const Catalog *target = &judge->survey->target;
    g_autoptr(bson_t) given = value_to_bson(document);
    g_autoptr(bson_t) match = value_to_bson(query);
    g_autoptr(bson_t) stages = bson_new();
    array_push(stages, 0, BCON_NEW("$documents", "{", "$literal", "[", BCON_DOCUMENT(given), "]", "}"));
    array_push(stages, 1, BCON_NEW("$match", BCON_DOCUMENT(match)));
    array_push(stages, 2, BCON_NEW("$count", "n"));
    bson_t *command =
        BCON_NEW("aggregate", BCON_INT32(1), "pipeline", BCON_ARRAY(stages), "cursor", "{", "}");
    value_append_to(command, "collation", value_field(catalog_options(target), "collation"));
    g_autoptr(bson_t) reply = store_read(target->collection, command, error);
    *matches = reply && !value_empty(value_at_path(value_of_bson(reply), "cursor.firstBatch"));
    return reply;
}

// `displaced` is the document that the result is written over, or missing.
static bool check_rules(const Judge *judge, Value result, Value displaced, Error *error) {
    const Catalog *target = &judge->survey->target;
    Value validator = staging_enforced_validator(target);
    bool is_moderate =
        g_strcmp0(value_text(value_field(catalog_options(target), "validationLevel")), "moderate") == 0;
    bool applies = true;
    bool in_scope = true;
    bool valid = true;
    return key_check(ID_KEY, result, error) &&
           satisfies(judge, result, judge->survey->step->scope, &in_scope, error) &&
           (in_scope || FAIL(error, ERROR_ITEM, "its result lies outside `write.scope`")) &&
           (!is_moderate || value_missing(displaced) ||
            satisfies(judge, displaced, validator, &applies, error)) &&
           (!applies || satisfies(judge, result, validator, &valid, error)) &&
           (valid || FAIL(error, ERROR_ITEM, "its result fails the target's validator"));
}

static bool take_keys(const Judge *judge, Value result, Value displaced, Error *error) {
    for (guint number = 0; number < judge->uniques->len; number++) {
        Holders *index = judge->uniques->pdata[number];
        holders_set(index, displaced, (Value){});
        Value holder = holders_find(index, result);
        if (!value_missing(holder)) {
            g_autofree char *key = holders_describe_key(index, result);
            return FAIL(error, ERROR_ITEM, "duplicate key: %s is taken in the index %s, by %s", key,
                        holders_name(index),
                        holders_is_stored(index, result) ? "a document of the target" : "an earlier result");
        }
        holders_set(index, result, result);
    }
    return true;
}

static Value with_id_of(Judge *judge, Value result, Value former) {
    Buffer buffer = {};
    buffer_append_with_id(&buffer, result, value_field(former, "_id"));
    g_ptr_array_add(judge->stored, g_bytes_new_take(buffer.data, buffer.size));
    return value_document(buffer.data);
}

static Effect effect_of(WriteMode mode, Value result, Value former) {
    if (mode == WRITE_DELETE) {
        return value_missing(former) ? EFFECT_ABSENT : EFFECT_DELETED;
    }
    if (value_missing(former)) {
        return EFFECT_INSERTED;
    }
    if (value_identical(result, former)) {
        return mode == WRITE_REBUILD ? EFFECT_REWRITTEN : EFFECT_UNCHANGED;
    }
    return mode == WRITE_UPDATE ? EFFECT_UPDATED : EFFECT_REPLACED;
}

static bool uses_key(WriteMode mode) {
    return mode != WRITE_INSERT && mode != WRITE_UPDATE;
}

static bool judge_result(Judge *judge, Value item, Value result, GArray *rulings, Error *error) {
    WriteMode mode = judge->survey->step->mode;
    Value former = mode == WRITE_UPDATE ? item : holders_find(judge->keyed, result);
    if (mode == WRITE_UPSERT && !value_missing(former)) {
        result = with_id_of(judge, result, former);
    }
    Ruling ruling = {effect_of(mode, result, former), result, former, {}};
    g_array_append_val(rulings, ruling);
    if (mode == WRITE_UPSERT || mode == WRITE_DELETE) {
        holders_set(judge->keyed, result, mode == WRITE_UPSERT ? result : (Value){});
    }
    Value displaced = mode == WRITE_REBUILD ? (Value){} : former;
    return mode == WRITE_DELETE || ruling.effect == EFFECT_UNCHANGED ||
           (check_rules(judge, result, displaced, error) && take_keys(judge, result, displaced, error));
}

bool judge_item(Judge *judge, Value item, const Batch *batch, GArray *rulings, Error *error) {
    Destination target = {.client = &judge->client, .place = catalog_place(&judge->survey->target)};
    g_ptr_array_set_size(judge->stored, 0);
    bool good = !uses_key(judge->survey->step->mode) || holders_learn(judge->keyed, &target, batch, error);
    for (guint number = 0; good && number < judge->uniques->len; number++) {
        good = holders_learn(judge->uniques->pdata[number], &target, batch, error);
    }
    for (size_t index = 0; good && index < batch_count(batch); index++) {
        good = judge_result(judge, item, batch_result(batch, index), rulings, error);
    }
    holders_settle(judge->keyed, good);
    for (guint number = 0; number < judge->uniques->len; number++) {
        holders_settle(judge->uniques->pdata[number], good);
    }
    return good;
}
