#include "reader_node/job/step_check.h"

#include "reader_node/job/partition_scope.h"
#include "reader_node/script/listeners.h"
#include "reader_node/task/task.h"

#define FLOW_KEYS "name", "next", "start_limit", "run_on_restart", "listeners"

static const Vocabulary KEYS_OF_KINDS[] = {
    [STEP_TASK] = {"key of a `task` step", WORD_LIST("task", "retry_limit", FLOW_KEYS)},
    [STEP_PAUSE] = {"key of a `pause` step", WORD_LIST("pause", FLOW_KEYS)},
    [STEP_PARALLEL] = {"key of a `parallel` step", WORD_LIST("parallel", FLOW_KEYS)}};

// A step that reads a share of its source suggests that only that share of the target is meant to go.
static bool check_scope_is_stated(const YamlNode *node, const StepDefinition *step, Error *error) {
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

StepDefinition *step_check_definition(const StepTemplate *template, const Bound *bound, Error *error) {
    g_autoptr(StepDefinition) step = step_definition_new(bound->value, error);
    if (!step) {
        error_locate(error, bound_position(bound, error->at));
        return nullptr;
    }
    return check_scope_is_stated(template->node, step, error) ? g_steal_pointer(&step) : nullptr;
}

static bool check_other_kind(StepKind kind, Value step, Error *error) {
    constexpr int64_t MAX_TASK_RETRIES = 1'000'000;
    const char *name = "";
    const char *prompt = "";
    return keys_check(step, &KEYS_OF_KINDS[kind], error) && key_require(step, "name", "notify", error) &&
           key_text(step, "name", &name, error) && name_check(name, value_field(step, "name").data, error) &&
           key_integer(step, "retry_limit", 0, MAX_TASK_RETRIES, &(int64_t){}, error) &&
           key_text(step, "pause", &prompt, error) &&
           (kind != STEP_TASK || task_check(value_field(step, "task"), error));
}

static bool check_scripts(const StepTemplate *template, Value step, Error *error) {
    bool custom = partition_scope_is_custom(template->node);
    bool partitions = false;
    return listeners_check(value_field(step, "listeners"), custom ? value_field(step, "process") : (Value){},
                           &partitions, error) &&
           (!custom || partitions ||
            FAIL_AT(error, key_place(value_field(step, "partition"), "by"),
                    "`by: custom` needs `function partition(ctx)`; define it in a listener or in the step's "
                    "own script"));
}

bool step_check(const StepTemplate *template, const Bound *bound, Error *error) {
    if (template->kind == STEP_CHUNK) {
        g_autoptr(StepDefinition) step = step_check_definition(template, bound, error);
        if (!step) {
            return false;
        }
    }
    return ((template->kind == STEP_CHUNK || check_other_kind(template->kind, bound->value, error)) &&
            check_scripts(template, bound->value, error)) ||
           FAIL_LOCATED(error, bound_position(bound, error->at));
}
