#include "reader_node/preview/guide.h"

#include "reader_node/step/glimpse.h"
#include "reader_node/step/query_plan.h"
#include "shared/source/position.h"

void guide_release(Guide *guide) {
    g_free(guide->index);
    bson_destroy(guide->walked);
    bson_destroy(guide->tested);
}

// Missing for the index on `_id`.
static Value spec_named(const Catalog *source, const char *name) {
    for (guint number = 0; number < source->indexes->len; number++) {
        Value spec = value_of_bson(source->indexes->pdata[number]);
        if (g_strcmp0(value_text(value_field(spec, "name")), name) == 0) {
            return spec;
        }
    }
    return (Value){};
}

static bool choose_index(const Survey *survey, Value filter, Value *spec, Error *error) {
    *spec = survey->field_index;
    if (!value_missing(*spec) || value_empty(filter)) {
        return true;
    }
    g_autoptr(QueryPlan) plan = query_plan_ask(survey->source.collection, filter, "_id", nullptr, error);
    if (plan && plan->indexes->len == 1) {
        *spec = spec_named(&survey->source, plan->indexes->pdata[0]);
    }
    return plan;
}

static bool is_equality(Value condition) {
    Field first = {};
    return condition.type != BSON_TYPE_REGEX &&
           (!value_next_field(condition, &first) || first.name[0] != '$' || g_str_equal(first.name, "$eq"));
}

static bson_t *with_condition(bson_t *filter, const Field *condition) {
    bson_t *single = bson_new();
    value_append_to(single, condition->name, condition->value);
    return filter_both(filter, single);
}

// Moves the conditions on the field into `*walked`. Returns whether they leave it a single value.
static bool move_conditions(GArray *conditions, const char *field, bson_t **walked) {
    bool is_fixed = false;
    for (guint number = conditions->len; number-- > 0;) {
        const Field *condition = &g_array_index(conditions, Field, number);
        if (g_str_equal(condition->name, field)) {
            is_fixed = is_fixed || is_equality(condition->value);
            *walked = with_condition(*walked, condition);
            g_array_remove_index(conditions, number);
        }
    }
    return is_fixed;
}

// Past a field with several values, the server would skip through the index without a bound.
static void split(Guide *guide, Value spec, Value filter) {
    g_autoptr(GArray) conditions = filter_conditions(filter);
    guide->walked = bson_new();
    guide->tested = bson_new();
    if (value_missing(spec)) {
        move_conditions(conditions, "_id", &guide->walked);
    }
    FOR_EACH_FIELD (key, value_field(spec, "key")) {
        if (!move_conditions(conditions, g_str_equal(key.name, "_fts") ? "$text" : key.name,
                             &guide->walked)) {
            break;
        }
    }
    for (guint number = 0; number < conditions->len; number++) {
        guide->tested = with_condition(guide->tested, &g_array_index(conditions, Field, number));
    }
}

// A regular expression, say, may be tested on every entry of the index.
static bool check_tight(const Guide *guide, const Survey *survey, Value spec, bool *tight, Error *error) {
    bool is_text = !value_missing(value_at_path(spec, "key._fts"));
    *tight = is_text;
    if (is_text || bson_empty(guide->walked)) {
        return true;
    }
    g_autoptr(QueryPlan) plan =
        query_plan_ask(survey->source.collection, value_of_bson(guide->walked), nullptr, guide->index, error);
    *tight = plan && !plan->tests && !plan->scans && !plan->undecided;
    return plan;
}

bool guide_choose(Guide *guide, const Survey *survey, Value filter, const bson_t *bounds, Error *error) {
    Value spec;
    if (!choose_index(survey, filter, &spec, error)) {
        return false;
    }
    guide->index = g_strdup(value_text(value_field(spec, "name")));
    split(guide, spec, filter);
    bool tight = false;
    if (!check_tight(guide, survey, spec, &tight, error)) {
        return false;
    }
    if (!tight) {
        guide_release(guide);
        *guide = (Guide){g_strdup(value_text(value_field(survey->field_index, "name"))), bson_new(),
                         value_to_bson(filter)};
    }
    bson_t **side = guide->index && value_missing(survey->field_index) ? &guide->tested : &guide->walked;
    *side = filter_both(*side, bson_copy(bounds));
    return true;
}
