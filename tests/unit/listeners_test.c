#include "reader_node/script/listeners.h"
#include "reader_node/task/lua_task.h"
#include "tests/support/job_text.h"

typedef struct {
    Job *job;
    Execution execution;
    Turn turn;
    bson_t *scripts;
    Error error;
} Scene;

static int set_up(void **state) {
    Scene *scene = *state = g_new0(Scene, 1);
    scene->job = job_from_text("job: j\nparams: {n: {type: int, default: 4}}\nsteps:\n- {name: s, read: "
                               "{collection: a.b}, write: {collection: a.c}}\n",
                               (Given){});
    scene->execution.job = scene->job;
    scene->turn = (Turn){.execution = &scene->execution,
                         .job = job_context_new(),
                         .scope = {.job = "j", .step = "s"},
                         .context = json("{'big': {'$numberLong': '1'}}")};
    return 0;
}

static int tear_down(void **state) {
    Scene *scene = *state;
    listeners_destroy(scene->turn.listeners);
    job_context_destroy(scene->turn.job);
    turn_release(&scene->turn);
    bson_destroy(scene->scripts);
    job_destroy(scene->job);
    g_free(scene);
    return 0;
}

// A listener file, and the step's own script.
static void listen_with(Scene *scene, const char *listener, const char *own) {
    listeners_destroy(scene->turn.listeners);
    bson_destroy(scene->scripts);
    scene->scripts = BCON_NEW("listeners", "[", "{", "name", "a.lua", "source", BCON_UTF8(listener), "}", "]",
                              "process", "[", "{", "lua", BCON_UTF8(own), "}", "]");
    Value scripts = value_of_bson(scene->scripts);
    scene->turn.listeners = listeners_new(&scene->turn, value_field(scripts, "listeners"),
                                          value_field(scripts, "process"), &scene->error);
    assert_non_null(scene->turn.listeners);
}

#define PLAIN "function process() end"

static bool call(Scene *scene, const char *function) {
    return listeners_call(scene->turn.listeners, function, (Value){}, (Value){}, &scene->error);
}

static void each_script_sees_the_changes_of_the_one_before(void **state) {
    Scene *scene = *state;
    listen_with(
        scene,
        "function begin(ctx) ctx.job.price = bson.decimal('1.10') ctx.step.big = ctx.params.n "
        "ctx.exit_status = 'A' end",
        "function begin(ctx) ctx.job.price = ctx.job.price * 2 ctx.exit_status = ctx.exit_status .. 'B' end");
    assert_true(listeners_define(scene->turn.listeners, "begin"));
    assert_false(listeners_define(scene->turn.listeners, "rollback"));
    assert_true(call(scene, "begin") && call(scene, "rollback"));
    g_autoptr(bson_t) job = turn_job_context(&scene->turn);
    assert_value_at(job, "price", "{'$numberDecimal': '2.20'}");
    assert_value_at(scene->turn.context, "big", "{'$numberLong': '4'}");
    assert_string_equal(scene->turn.exit_status, "AB");
}

static void a_subject_and_a_partition_may_be_kept(void **state) {
    Scene *scene = *state;
    listen_with(
        scene,
        "function analyze(data, ctx) first = first or {data, ctx.partition} ctx.step.first = first end",
        PLAIN);
    for (int number = 1; number <= 2; number++) {
        g_autoptr(bson_t) document = json("{'n': %d}", number);
        assert_true(listeners_call(scene->turn.listeners, "analyze", value_of_bson(document),
                                   value_of_bson(document), &scene->error));
    }
    assert_value_at(scene->turn.context, "first", "[{'n': 1}, {'n': 1}]");
}

static void a_call_that_fails_changes_nothing(void **state) {
    static const char *const CASES[][2] = {
        {"error('no')", "begin: a.lua:1: no"},
        {"ctx.exit_status = ''", "text of 1 to 100 characters"},
        {"ctx.exit_status = ('x'):rep(101)", "text of 1 to 100 characters"},
        {"ctx.exit_status = 5", "text of 1 to 100 characters"},
        {"ctx.step = {1}", "`ctx.step` must stay a table with named fields"},
        {"ctx.job = nil", "`ctx.job` must stay a table"},
        {"ctx.job.f = print", "the field `f` holds a function"},
        {"ctx.job.text = ('x'):rep(2 << 20)", "1 MiB"},
        {"ctx.partition.x = 1", "cannot be changed"},
        {"ctx.job.text = ('x'):rep(1 << 30)", "memory limit"},
    };
    Scene *scene = *state;
    for (size_t row = 0; row < G_N_ELEMENTS(CASES); row++) {
        g_autofree char *source = g_strdup_printf(
            "function begin(ctx) ctx.job.a = 1 ctx.step.a = 1 ctx.exit_status = 'A' %s end", CASES[row][0]);
        listen_with(scene, source, PLAIN);
        assert_false(call(scene, "begin"));
        assert_int_equal(scene->error.kind, ERROR_PERMANENT);
        assert_contains(scene->error.message, CASES[row][1]);
        g_autoptr(bson_t) job = turn_job_context(&scene->turn);
        assert_true(bson_empty(job) && !scene->turn.unsaved && !scene->turn.exit_status);
    }
}

static void partition_gives_a_list_of_contexts(void **state) {
    Scene *scene = *state;
    listen_with(scene, "function partition(ctx) return {{n = ctx.params.n}, {}} end", PLAIN);
    g_autoptr(bson_t) partitions = listeners_partition(scene->turn.listeners, &scene->error);
    g_autoptr(bson_t) expected = json("[{'n': 4}, {}]");
    assert_true(partitions && bson_equal(partitions, expected));

    static const char *const CASES[][3] = {
        {"function partition() end", PLAIN, "must return a list of tables"},
        {"function partition() return {a = {}} end", PLAIN, "must return a list of tables"},
        {"function partition() return {'north'} end", PLAIN, "not string"},
        {"function begin() end", PLAIN, "needs a script that defines"},
        {"function partition() end", "function partition() end", "both a.lua and script define"},
    };
    for (size_t row = 0; row < G_N_ELEMENTS(CASES); row++) {
        listen_with(scene, CASES[row][0], CASES[row][1]);
        assert_null(listeners_partition(scene->turn.listeners, &scene->error));
        assert_contains(scene->error.message, CASES[row][2]);
    }
}

static void a_tasklet_must_define_execute(void **) {
    g_autoptr(bson_t) task = BCON_NEW("lua", "function exectue() end");
    Error error = {};
    assert_false(lua_task_check(value_of_bson(task), &error));
    assert_int_equal(error.kind, ERROR_USAGE);
    assert_contains(error.message, "`exectue`: did you mean `execute`?");
}

#define IN_SCENE(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_SCENE(each_script_sees_the_changes_of_the_one_before),
        IN_SCENE(a_subject_and_a_partition_may_be_kept),
        IN_SCENE(a_call_that_fails_changes_nothing),
        IN_SCENE(partition_gives_a_list_of_contexts),
        cmocka_unit_test(a_tasklet_must_define_execute),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
