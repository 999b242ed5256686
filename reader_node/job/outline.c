#include "reader_node/job/outline.h"

#include "reader_node/job/routes.h"
#include "reader_node/job/scripts.h"
#include "reader_node/job/stand_ins.h"

constexpr int64_t MAX_START_LIMIT = 1'000'000;

static const char *const KIND_KEYS[] = {
    [STEP_CHUNK] = "read", [STEP_TASK] = "task", [STEP_PAUSE] = "pause", [STEP_PARALLEL] = "parallel"};

typedef struct {
    GPtrArray *steps;
    const Parameters *parameters;
    const YamlNode *listeners; // the job's
    GHashTable *names;
} Reading;

static bool read_sequence(Reading *reading, const YamlNode *list, size_t parent, size_t *width, Error *error);

static void flow_step_destroy(FlowStep *step) {
    g_clear_pointer(&step->template, step_template_destroy);
    g_free(step->name);
    g_array_unref(step->branches);
    g_array_unref(step->routes);
    g_array_unref(step->successors);
    g_array_unref(step->predecessors);
    g_free(step);
}

static bool read_kind(FlowStep *step, Error *error) {
    const char *found = nullptr;
    for (size_t kind = 0; kind < G_N_ELEMENTS(KIND_KEYS); kind++) {
        const YamlNode *key = node_key(step->node, KIND_KEYS[kind]);
        if (key && found) {
            return FAIL_NEAR(error, key->position,
                             "a step has either `%s` or `%s`; give each a step of its own", found,
                             KIND_KEYS[kind]);
        }
        if (key) {
            found = KIND_KEYS[kind];
            step->kind = (StepKind)kind;
        }
    }
    return true;
}

static bool read_settings(FlowStep *step, Error *error) {
    g_auto(Bound) bound = {};
    if (!step_template_bind_node(step->template, (Value){}, &bound, error)) {
        return false;
    }
    Value run_on_restart = {};
    step->name = g_strdup(value_text(value_field(bound.value, "name")));
    bool read = key_integer(bound.value, "start_limit", 1, MAX_START_LIMIT, &step->start_limit, error) &&
                key_typed(bound.value, "run_on_restart", BSON_TYPE_BOOL, &run_on_restart, error);
    step->run_on_restart = step->run_on_restart || value_integer(run_on_restart);
    return read || FAIL_LOCATED(error, bound_position(&bound, error->at));
}

static bool is_filled_list(const YamlNode *node) {
    return node->kind == NODE_LIST && node->values->len > 0;
}

static bool read_branches(Reading *reading, size_t index, size_t *width, Error *error) {
    static const char ADVICE[] = "`parallel` must list branches, and each branch one step or more; start a "
                                 "branch with `- - name: NAME`";
    FlowStep *step = outline_step(reading->steps, index);
    const YamlNode *branches = node_value(step->node, "parallel");
    if (!is_filled_list(branches)) {
        return FAIL_NEAR(error, node_key_position(step->node, "parallel"), ADVICE);
    }
    *width = 0;
    for (size_t i = 0; i < branches->values->len; i++) {
        const YamlNode *branch = node_value_at(branches, i);
        if (!is_filled_list(branch)) {
            return FAIL_NEAR(error, branch->position, ADVICE);
        }
        size_t first = reading->steps->len;
        size_t branch_width = 0;
        g_array_append_val(step->branches, first);
        if (!read_sequence(reading, branch, index, &branch_width, error)) {
            return false;
        }
        *width += branch_width;
        if (*width > MAX_BRANCHES) {
            return FAIL_NEAR(error, branch->position,
                             "at most %zu branches run at once; put more steps into each", MAX_BRANCHES);
        }
    }
    return true;
}

static FlowStep *add_step(Reading *reading, const YamlNode *node, size_t parent, size_t first) {
    FlowStep *step = g_new(FlowStep, 1);
    *step = (FlowStep){.node = node,
                       .run_on_restart =
                           parent != NO_STEP && outline_step(reading->steps, parent)->run_on_restart,
                       .parent = parent,
                       .first = first,
                       .branches = g_array_new(false, false, sizeof(size_t)),
                       .routes = g_array_new(false, false, sizeof(Route)),
                       .successors = g_array_new(false, false, sizeof(size_t)),
                       .predecessors = g_array_new(false, false, sizeof(size_t))};
    g_ptr_array_add(reading->steps, step);
    return step;
}

static bool read_step(Reading *reading, FlowStep *step, Error *error) {
    g_autoptr(YamlNode) node =
        read_kind(step, error) ? scripts_embed(step->node, reading->listeners, error) : nullptr;
    step->template = node ? step_template_new(node, step->kind, reading->parameters, error) : nullptr;
    return step->template && stand_ins_choose(step->template, error) && read_settings(step, error) &&
           (g_hash_table_add(reading->names, step->name) ||
            FAIL_NEAR(error, node_key_position(step->node, "name"),
                      "an earlier step is named `%s` too; rename one", step->name));
}

// `width` is how many threads it keeps busy at most.
static bool read_sequence(Reading *reading, const YamlNode *list, size_t parent, size_t *width,
                          Error *error) {
    size_t first = reading->steps->len;
    for (size_t i = 0; i < list->values->len; i++) {
        size_t index = reading->steps->len;
        size_t step_width = 1;
        FlowStep *step = add_step(reading, node_value_at(list, i), parent, first);
        if (!read_step(reading, step, error) ||
            (step->kind == STEP_PARALLEL && !read_branches(reading, index, &step_width, error))) {
            return false;
        }
        step->end = reading->steps->len;
        step->below = i + 1 < list->values->len ? step->end : NO_STEP;
        *width = MAX(*width, step_width);
    }
    return true;
}

GPtrArray *outline_read(const YamlNode *list, const YamlNode *listeners, const Parameters *parameters,
                        Error *error) {
    g_autoptr(GPtrArray) steps = g_ptr_array_new_with_free_func((GDestroyNotify)flow_step_destroy);
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    Reading reading = {steps, parameters, listeners, names};
    return read_sequence(&reading, list, NO_STEP, &(size_t){}, error) ? g_steal_pointer(&steps) : nullptr;
}
