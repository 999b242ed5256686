#include "reader_node/task/task.h"

#include "reader_node/task/lua_task.h"
#include "reader_node/task/tasklet.h"
#include "shared/step/keys.h"

typedef struct {
    const char *const *keys; // the first tells the kind
    bool (*check)(Value task, Error *error);
    char *(*describe)(Value task);
    Status (*run)(Turn *turn, Value task, int64_t retry_limit, Error *error);
} Tasklet;

static char *describe_lua([[maybe_unused]] Value task) {
    return g_strdup("a Lua function");
}

static const Tasklet TASKLETS[] = {
    {WORD_LIST("command", "database", "connection"), command_task_check, command_task_describe,
     command_task_run},
    {WORD_LIST("exec"), program_task_check, program_task_describe, program_task_run},
    {WORD_LIST("lua"), lua_task_check, describe_lua, lua_task_run},
};

static const Tasklet *tasklet_of(Value task) {
    for (size_t index = 0; index < G_N_ELEMENTS(TASKLETS); index++) {
        if (!value_missing(value_field(task, TASKLETS[index].keys[0]))) {
            return &TASKLETS[index];
        }
    }
    return nullptr;
}

static bool check_spelling(Value task, Error *error) {
    g_autoptr(GStrvBuilder) all = g_strv_builder_new();
    for (size_t index = 0; index < G_N_ELEMENTS(TASKLETS); index++) {
        g_strv_builder_addv(all, (const char **)TASKLETS[index].keys);
    }
    g_auto(GStrv) known = g_strv_builder_end(all);
    return keys_check(task, &(Vocabulary){.what = "key of `task`", .known = (const char *const *)known},
                      error);
}

bool task_check(Value task, Error *error) {
    if (task.type == BSON_TYPE_DOCUMENT && !check_spelling(task, error)) {
        return false;
    }
    const Tasklet *tasklet = tasklet_of(task);
    if (!tasklet) {
        return FAIL_AT(error, task.data,
                       "`task` must be one of {database: NAME, command: {...}}, {exec: [PROGRAM, ...]} and "
                       "{lua: SOURCE}");
    }
    FOR_EACH_FIELD (field, task) {
        if (!g_strv_contains(tasklet->keys, field.name)) {
            return FAIL_AT(error, field.name,
                           "`%s` does not go with `%s`; a task does one thing, so drop it or give it a step "
                           "of its own",
                           field.name, tasklet->keys[0]);
        }
    }
    return tasklet->check(task, error);
}

char *task_describe(Value task) {
    const Tasklet *tasklet = tasklet_of(task);
    return tasklet ? tasklet->describe(task) : g_strdup("a task");
}

Status task_run(Turn *turn, Value task, int64_t retry_limit, Error *error) {
    // What was bound late has not been checked yet.
    const Tasklet *tasklet = task_check(task, error) ? tasklet_of(task) : nullptr;
    return tasklet ? tasklet->run(turn, task, retry_limit, error) : STATUS_FAILED;
}
