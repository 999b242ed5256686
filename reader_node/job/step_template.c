#include "reader_node/job/step_template.h"

#include "reader_node/job/late.h"
#include "reader_node/job/partition_scope.h"
#include "reader_node/job/scalar.h"
#include "reader_node/job/step_check.h"
#include "shared/value/calendar.h"

// The zone is bound ahead of the step, whose dates depend on it.
static GTimeZone *read_zone(const YamlNode *step, const Parameters *parameters, Error *error) {
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    const YamlNode *name = node_at_path(step, "partition.timezone");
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

static bool check_program(const YamlNode *step, Error *error) {
    const YamlNode *arguments = node_at_path(step, "task.exec");
    const YamlNode *program = arguments && arguments->values->len > 0 ? node_value_at(arguments, 0) : nullptr;
    return !program || !node_has_placeholder(program) ||
           FAIL_NEAR(error, program->position,
                     "a placeholder is data, never the choice of a program; pass it as an argument");
}

StepTemplate *step_template_new(YamlNode *node, StepKind kind, const Parameters *parameters, Error *error) {
    bool placed =
        partition_scope_check(node, error) && late_check_places(node, error) && check_program(node, error);
    GTimeZone *zone = placed ? read_zone(node, parameters, error) : nullptr;
    if (!zone) {
        return nullptr;
    }
    StepTemplate *template = g_new(StepTemplate, 1);
    *template = (StepTemplate){.node = node_acquire(node),
                               .kind = kind,
                               .zone = zone,
                               .parameters = parameters_values(parameters, zone),
                               .stand_ins = partition_scope_stand_ins(node),
                               .late = late_placeholders(node),
                               .all_late_values = document_list_new()};
    return template;
}

void step_template_destroy(StepTemplate *template) {
    node_release(template->node);
    g_time_zone_unref(template->zone);
    bson_destroy(template->parameters);
    bson_destroy(template->stand_ins);
    g_ptr_array_unref(template->late);
    g_ptr_array_unref(template->all_late_values);
    g_free(template);
}

// `pending` is as in Bindings.
static bool bind_with(const StepTemplate *template, const bson_t *late, Value context,
                      const char *const *pending, Bound *bound, Error *error) {
    g_autoptr(bson_t) scopes = BCON_NEW("params", BCON_DOCUMENT(template->parameters));
    value_append_to(scopes, PARTITION_SCOPE,
                    value_missing(context) ? value_of_bson(template->stand_ins) : context);
    bson_concat(scopes, late);
    Bindings bindings = {value_of_bson(scopes), template->zone, pending};
    return bind_node(template->node, &bindings, CONTEXT_STEP, bound, error);
}

bool step_template_settle(StepTemplate *template, Value late_values, Error *error) {
    g_autoptr(bson_t) late = value_to_bson(late_values);
    g_auto(Bound) bound = {};
    if (!bind_with(template, late, (Value){}, WORD_LIST(PARTITION_SCOPE), &bound, error) ||
        !step_check(template, &bound, error)) {
        return false;
    }
    template->late_values = late;
    g_ptr_array_add(template->all_late_values, g_steal_pointer(&late));
    return true;
}

bool step_template_bind_node(const StepTemplate *template, Value context, Bound *bound, Error *error) {
    return bind_with(template, template->late_values, context,
                     WORD_LIST(value_missing(context) ? PARTITION_SCOPE : nullptr), bound, error);
}

StepDefinition *step_template_bind(const StepTemplate *template, Value context, Error *error) {
    g_auto(Bound) bound = {};
    return step_template_bind_node(template, context, &bound, error)
               ? step_check_definition(template, &bound, error)
               : nullptr;
}

static Value own_text(const Placeholder *placeholder, [[maybe_unused]] size_t number, void *holder,
                      [[maybe_unused]] Error *error) {
    g_autofree char *text = g_strdup_printf("${%s.%s}", placeholder->scope, placeholder->name);
    bson_reinit(holder);
    BSON_APPEND_UTF8(holder, HELD, text);
    return held_value(holder);
}

bson_t *step_template_show(const StepTemplate *template, Error *error) {
    g_autoptr(bson_t) holder = bson_new();
    g_autoptr(bson_t) texts = late_values(template->late, own_text, holder, error);
    g_auto(Bound) bound = {};
    return texts && bind_with(template, texts, (Value){}, WORD_LIST(PARTITION_SCOPE, LATE_SCOPE_NAMES),
                              &bound, error)
               ? value_to_bson(bound.value)
               : nullptr;
}

bool step_template_has_script(const StepTemplate *template) {
    const YamlNode *stages = node_value(template->node, "process");
    bool found = node_value(template->node, "listeners") || node_at_path(template->node, "task.lua");
    for (size_t i = 0; !found && stages && i < stages->values->len; i++) {
        found = node_value(node_value_at(stages, i), "lua");
    }
    return found;
}
