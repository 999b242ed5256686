#include "reader_node/partition/field_index.h"

#include "shared/source/position.h"
#include "shared/source/scan.h"
#include "shared/value/number.h"

// Lower is better; 0 if the index does not do.
static uint32_t rank(Value index, const char *field) {
    uint32_t keys = 0;
    bool id_is_second = false;
    FOR_EACH_FIELD (key, value_field(index, "key")) {
        if (!value_is_number(key.value) || g_str_has_suffix(key.name, "$**") ||
            (keys == 0 && strcmp(key.name, field) != 0)) {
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

static const char *index_name(const Survey *survey) {
    return value_text(value_field(survey->field_index, "name"));
}

static bson_t *explain_by_index(const Survey *survey, Value filter, Error *error) {
    Collection source = survey->source.collection;
    g_autoptr(bson_t) find = BCON_NEW("find", BCON_UTF8(source.name), "hint", BCON_UTF8(index_name(survey)));
    value_append_to(find, "filter", filter);
    return store_read(source, BCON_NEW("explain", BCON_DOCUMENT(find), "verbosity", "queryPlanner"), error);
}

// $text and $near need an index of their own.
static bool check_filter_fits(const Survey *survey, Error *error) {
    Value filter = survey_common_filter(survey);
    g_autoptr(bson_t) plan = value_empty(filter) ? bson_new() : explain_by_index(survey, filter, error);
    if (!plan && error->kind == ERROR_PERMANENT && error->server_code > 0) {
        error_prefix(error,
                     "the filter cannot be applied along the index %s; partition by `_id`, with `by: key`",
                     index_name(survey));
        return survey_blame(survey, "read.filter", error);
    }
    return plan;
}

static bool check_no_arrays(const Survey *survey, const char *field, Error *error) {
    g_autoptr(bson_t) plan = explain_by_index(survey, (Value){}, error);
    return plan && (!mentions_arrays(value_of_bson(plan), field) ||
                    REFUSE(survey, "partition.field", error,
                           "`%s` holds arrays, so a document could be in several partitions; partition by "
                           "another field, such as `_id` with `by: key`. If the arrays are gone, drop the "
                           "index %s and create it again",
                           field, index_name(survey)));
}

static bool choose_index(Survey *survey, const char *field, Error *error) {
    if (catalog_is_collated(&survey->source)) {
        return REFUSE(survey, "partition.field", error,
                      "the source has a collation; partition it by `_id`, with `by: key`");
    }
    // The index would follow it into an array and not say so, while $expr would not.
    if (g_regex_match_simple("\\.[0-9]+(\\.|$)", field, 0, 0)) {
        return REFUSE(survey, "partition.field", error,
                      "the number in `%s` may stand for a place in an array; partition by another field, "
                      "such as `_id` with `by: key`",
                      field);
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
    return check_no_arrays(survey, field, error) && check_filter_fits(survey, error);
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
