#include "reader_node/job/step_template.h"

#include "reader_node/job/binding.h"
#include "reader_node/job/partition_scope.h"
#include "reader_node/job/scalar.h"
#include "shared/value/calendar.h"

// The zone is bound ahead of the step, whose dates depend on it.
static GTimeZone *read_zone(const Node *step, const Parameters *parameters, Error *error) {
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    const Node *name = node_at_path(step, "partition.timezone");
    if (!name || name->kind != NODE_SCALAR || node_is_null(name)) {
        return g_steal_pointer(&utc);
    }
    g_autoptr(bson_t) values = parameters_values(parameters, utc);
    g_autoptr(bson_t) scopes = BCON_NEW("params", BCON_DOCUMENT(values));
    g_autoptr(bson_t) holder = bson_new();
    Bindings bindings = {.scopes = value_of_bson(scopes), .zone = utc};
    GTimeZone *zone = placeholder_fill(name->text, &bindings, CONTEXT_TEXT, true, holder, error)
                          ? zone_find(value_text(held_value(holder)), nullptr, error)
                          : nullptr;
    if (!zone) {
        error_locate(error, name->position);
    }
    return zone;
}

StepTemplate *step_template_new(const Node *node, const Parameters *parameters, Error *error) {
    GTimeZone *zone = partition_scope_check(node, error) ? read_zone(node, parameters, error) : nullptr;
    if (!zone) {
        return nullptr;
    }
    StepTemplate *template = g_new(StepTemplate, 1);
    *template = (StepTemplate){.node = node,
                               .zone = zone,
                               .parameters = parameters_values(parameters, zone),
                               .stand_ins = partition_scope_stand_ins(node)};
    return template;
}

void step_template_destroy(StepTemplate *template) {
    g_time_zone_unref(template->zone);
    bson_destroy(template->parameters);
    bson_destroy(template->stand_ins);
    g_free(template);
}

// A step that reads a share of its source suggests that only that share of the target is meant to go.
static bool check_scope_is_stated(const Node *node, const StepDefinition *step, Error *error) {
    if (step->mode != WRITE_REBUILD || node_at_path(node, "write.scope")) {
        return true;
    }
    bool bounded = !value_missing(step->partition.from) || !value_missing(step->partition.to);
    return (!bounded && !node_has_placeholder(node_at_path(node, "read.filter"))) ||
           FAIL_NEAR(
               error, node_key_position(node, "write.mode"),
               "a rebuild %s must state its `scope`; give a filter for the target's documents that this run "
               "replaces, or `scope: all` to delete the others too",
               bounded ? "with `partition.from` or `partition.to`" : "whose filter holds a placeholder");
}

StepDefinition *step_template_bind(const StepTemplate *template, Value context, Error *error) {
    bool pending = value_missing(context);
    g_autoptr(bson_t) scopes = BCON_NEW("params", BCON_DOCUMENT(template->parameters));
    value_append_to(scopes, PARTITION_SCOPE, pending ? value_of_bson(template->stand_ins) : context);
    Bindings bindings = {value_of_bson(scopes), template->zone, pending ? PARTITION_SCOPE : nullptr};
    g_auto(Bound) bound = {};
    if (!bind_node(template->node, &bindings, CONTEXT_STEP, &bound, error)) {
        return nullptr;
    }
    g_autoptr(StepDefinition) step = step_definition_new(bound.value, error);
    if (!step) {
        error_locate(error, bound_position(&bound, error->at));
        return nullptr;
    }
    return check_scope_is_stated(template->node, step, error) ? g_steal_pointer(&step) : nullptr;
}
