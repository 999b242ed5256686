#include "reader_node/partition/field_index.h"

#include "shared/source/position.h"
#include "shared/source/scan.h"
#include "shared/value/number.h"

// Lower is better; 0 if the index does not do.
static uint32_t rank(Value index, const char *field) {
    uint32_t keys = 0;
    bool id_is_second = false;
    FOR_EACH_FIELD (key, value_field(index, "key")) {
        if (!value_is_number(key.value) || (keys == 0 && strcmp(key.name, field) != 0)) {
            return 0;
        }
        id_is_second = id_is_second || (keys == 1 && strcmp(key.name, "_id") == 0);
        keys++;
    }
    if (value_integer(value_field(index, "sparse")) || value_integer(value_field(index, "hidden")) ||
        !value_missing(value_field(index, "partialFilterExpression")) ||
        !value_missing(value_field(index, "collation"))) {
        return 0;
    }
    return id_is_second && keys == 2 ? 1 : keys + 1;
}

// On a sharded cluster there is a plan for each shard.
static bool mentions_arrays(Value explanation, const char *field) {
    FOR_EACH_FIELD (part, explanation) {
        if (strcmp(part.name, "multiKeyPaths") == 0 ? !value_empty(value_field(part.value, field))
                                                    : mentions_arrays(part.value, field)) {
            return true;
        }
    }
    return false;
}

static bool check_no_arrays(const Survey *survey, const char *field, Error *error) {
    Collection source = survey->source.collection;
    const char *name = value_text(value_field(survey->field_index, "name"));
    g_autoptr(bson_t) find = BCON_NEW("find", BCON_UTF8(source.name), "hint", BCON_UTF8(name));
    g_autoptr(bson_t) plan =
        store_read(source, BCON_NEW("explain", BCON_DOCUMENT(find), "verbosity", "queryPlanner"), error);
    return plan && (!mentions_arrays(value_of_bson(plan), field) ||
                    REFUSE(survey, "partition.field", error,
                           "`%s` holds arrays, so a document could be in several partitions; partition by "
                           "another field, such as `_id` "
                           "with `by: key`. If the arrays are gone, drop the index %s and create it again",
                           field, name));
}

static bool choose_index(Survey *survey, const char *field, Error *error) {
    if (catalog_is_collated(&survey->source)) {
        return REFUSE(survey, "partition.field", error,
                      "the source has a collation; partition it by `_id`, with `by: key`");
    }
    uint32_t best = UINT32_MAX;
    for (guint number = 0; number < survey->source.indexes->len; number++) {
        Value index = value_of_bson(survey->source.indexes->pdata[number]);
        uint32_t ranking = rank(index, field);
        if (ranking > 0 && ranking < best) {
            best = ranking;
            survey->field_index = index;
        }
    }
    if (value_missing(survey->field_index)) {
        return REFUSE(survey, "partition.field", error,
                      "`%s` needs an index that is not sparse, partial, hidden, hashed or collated; run "
                      "db.getCollection(\"%s\").createIndex({\"%s\": 1})",
                      field, survey->source.collection.name, field);
    }
    return check_no_arrays(survey, field, error);
}

// Such as text that stands for a date. The range would be empty, or with an open end, everything.
static bool check_type_of_bounds(const Survey *survey, Error *error) {
    const Partitioning *partition = &survey->step->partition;
    Value bound = partitioning_bound(partition);
    if (value_missing(bound)) {
        return true;
    }
    Collection source = survey->source.collection;
    g_autoptr(bson_t) options = BCON_NEW("projection", "{", partition->field, BCON_INT32(1), "}");
    g_autoptr(bson_t) alike =
        store_find_one(source, filter_of_type(partition->field, bound), bson_copy(options), error);
    g_autoptr(bson_t) any =
        alike && bson_empty(alike) ? store_find_one(source, bson_new(), bson_copy(options), error) : nullptr;
    if (!any) {
        return alike && !bson_empty(alike);
    }
    return bson_empty(any) ||
           REFUSE(survey, value_missing(partition->from) ? "partition.to" : "partition.from", error,
                  "the bound is of type %s, and no document's `%s` is; the first one's is %s. Give the "
                  "bounds the field's type, or name another field",
                  value_type_name(bound), partition->field,
                  value_type_name(value_at_path(value_of_bson(any), partition->field)));
}

bool field_index_find(Survey *survey, Error *error) {
    const char *field = scan_order_field(survey->step);
    return (!field || choose_index(survey, field, error)) && check_type_of_bounds(survey, error);
}
