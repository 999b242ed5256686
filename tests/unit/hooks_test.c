#include "shared/node/log.h"
#include "shared/work/hooks.h"
#include "tests/support/job_text.h"

typedef struct {
    bson_t *step;
    Pipeline *pipeline;
    Hooks *hooks;
    int results;
    Error error;
} Bench;

static void bench_release(Bench *bench) {
    hooks_destroy(bench->hooks);
    pipeline_destroy(bench->pipeline);
    bson_destroy(bench->step);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Bench, bench_release)

static int queries;

static bool find_nothing(void *, const char *, Value, Found, void *, Error *) {
    queries++;
    return true;
}

// `fields` are the step's `process` and `listeners`, as for json(). Lua's strings are written [[so]].
static Bench bench_of(const char *fields) {
    Bench bench = {.step = json("{%s, 'job': {'rate': 2}, 'step': {'list': [1]}}", fields)};
    Value step = value_of_bson(bench.step);
    bench.pipeline = pipeline_new(value_field(step, "process"), &bench.error);
    if (bench.pipeline) {
        pipeline_surround(bench.pipeline,
                          &(Surroundings){.job = "j",
                                          .step = "s",
                                          .job_context = value_field(step, "job"),
                                          .step_context = value_field(step, "step"),
                                          .database = {.find = find_nothing, .cache_scope = "hooks"}});
        bench.hooks = hooks_new(value_field(step, "listeners"), bench.pipeline, &bench.error);
    }
    return bench;
}

#define STAGE(source) "'process': [{'lua': '" source "'}]"
#define LISTENER(source) "'listeners': [{'name': 'a.lua', 'source': '" source "'}]"
#define SUMMING "local sum = 0 function collect() return sum end "

static bool count_result(void *bench, Value, Error *) {
    ((Bench *)bench)->results++;
    return true;
}

static bool apply(Bench *bench, int number) {
    g_autoptr(bson_t) item = json("{'n': %d}", number);
    return pipeline_apply(bench->pipeline, value_of_bson(item), count_result, bench, &bench->error);
}

static void assert_collects(Bench *bench, const char *values) {
    g_autoptr(bson_t) collected = bson_new();
    assert_true(hooks_collect(bench->hooks, collected, &bench->error));
    g_autoptr(bson_t) holder = BCON_NEW("values", BCON_ARRAY(collected));
    assert_value_at(holder, "values", values);
}

static void a_chunk_that_is_tried_again_is_collected_once(void **) {
    g_auto(Bench) bench =
        bench_of(STAGE(SUMMING "function process(doc, ctx) sum = sum + doc.n * ctx.job.rate end"));
    for (int attempt = 0; attempt < 2; attempt++) {
        assert_true(hooks_before_chunk(bench.hooks, &bench.error));
        assert_true(apply(&bench, 3) && apply(&bench, 4));
        assert_collects(&bench, "[14]");
    }
}

static void fetching_ahead_for_a_lookup_is_not_collected(void **) {
    g_auto(Bench) bench =
        bench_of("'process': [{'lua': 'function before_chunk() sum = 0 end function collect() return sum end "
                 "function process(doc) sum = sum + doc.n return doc end'}, {'$lookup': "
                 "{'from': 'c', 'localField': 'n', 'foreignField': '_id', 'as': 'x'}}]");
    g_autoptr(bson_t) item = json("{'n': 5}");
    assert_true(hooks_before_chunk(bench.hooks, &bench.error));
    assert_true(pipeline_prepare(bench.pipeline, (Value[]){value_of_bson(item)}, 1, false, &bench.error));
    assert_int_equal(queries, 1);
    assert_true(apply(&bench, 5));
    assert_collects(&bench, "[5]");
}

static void a_runaway_item_does_not_lose_what_was_collected(void **) {
    g_auto(Bench) bench =
        bench_of(STAGE(SUMMING "function process(doc) while doc.n == 0 do print() end if doc.n < 0 then "
                               "hoard = ([[x]]):rep(1 << 30) end sum = sum + doc.n end"));
    log_configure("test", true, LOG_LEVEL_ERROR);
    assert_true(apply(&bench, 3));
    assert_false(apply(&bench, 0));
    assert_int_equal(bench.error.kind, ERROR_ITEM);
    assert_collects(&bench, "[3]");
    assert_false(apply(&bench, -1));
    assert_int_equal(bench.error.kind, ERROR_PERMANENT);
    assert_contains(bench.error.message, "memory limit");
}

static void hooks_get_their_subjects_and_listeners_come_first(void **) {
    g_auto(Bench) bench = bench_of(
        LISTENER("local heard = {} "
                 "function before_chunk(ctx) heard[1] = ctx.step_name end "
                 "function on_skip(skip, ctx) heard[2] = skip end "
                 "function on_retry(retry, ctx) heard[3] = retry end "
                 "function after_chunk(counts, ctx) heard[4] = counts.written + counts.skipped end "
                 "function collect() return heard end") ", 'process': [{'lua': 'function collect() end'}, "
                                                        "{'lua': 'function collect() return false end'}]");
    g_autoptr(bson_t) item = json("{'_id': 7}");
    assert_true(hooks_before_chunk(bench.hooks, &bench.error));
    assert_true(hooks_on_skip(bench.hooks, value_of_bson(item), "write", "duplicate", &bench.error));
    assert_true(hooks_on_retry(bench.hooks, "busy", 2, &bench.error));
    assert_true(hooks_after_chunk(bench.hooks, &(Counts){.written = 5, .write_skips = 1}, &bench.error));
    assert_collects(&bench, "[['s', {'phase': 'write', 'error': 'duplicate', 'item': {'_id': 7}}, {'error': "
                            "'busy', 'attempt': {'$numberLong': '2'}}, 6], false]");
}

static void a_stage_of_listeners_alone_lets_items_pass(void **) {
    g_auto(Bench) bench = bench_of(STAGE("function after_step() end"));
    assert_true(apply(&bench, 1));
    assert_int_equal(bench.results, 1);
    assert_int_equal(pipeline_id_fate(bench.pipeline), ID_KEPT);
}

static void a_script_without_its_function_is_refused(void **) {
    static const char *const CASES[][2] = {
        {STAGE("x = 1"), "must define `function process(doc, ctx)`"},
        {STAGE("function proces() end function after_step() end"), "`proces`: did you mean `process`?"},
        {STAGE("local function process() end function after_step() end"), "without `local`"},
        {STAGE("function afterStep() end"), "did you mean `after_step`?"},
        {LISTENER("function on_skipp() end"), "a.lua: the script must define a listener, without `local`; it "
                                              "defines `on_skipp`: did you mean `on_skip`?"},
        {LISTENER("function process() end"), "before_job, after_job, before_step"},
    };
    for (size_t row = 0; row < G_N_ELEMENTS(CASES); row++) {
        g_auto(Bench) bench = bench_of(CASES[row][0]);
        assert_null(bench.hooks);
        assert_contains(bench.error.message, CASES[row][1]);
    }
}

static void a_worker_refuses_what_it_cannot_carry_out(void **) {
    static const char *const CASES[][2] = {
        {LISTENER("function collect(ctx) ctx.job.rate = 3 end"),
         "collect: a.lua:1: `ctx.job` and `ctx.step` cannot be changed on a worker"},
        {LISTENER("function collect(ctx) ctx.step.list[1] = 3 end"), "store it in `analyze`"},
        {LISTENER("function collect(ctx) ctx.exit_status = [[X]] end"), "cannot be set on a worker"},
        {LISTENER("function collect() return ([[x]]):rep(70000) end"), "may have 64 KiB"},
        {LISTENER("function collect() return print end"), "cannot store a function"},
    };
    for (size_t row = 0; row < G_N_ELEMENTS(CASES); row++) {
        g_auto(Bench) bench = bench_of(CASES[row][0]);
        g_autoptr(bson_t) collected = bson_new();
        assert_false(hooks_collect(bench.hooks, collected, &bench.error));
        assert_int_equal(bench.error.kind, ERROR_PERMANENT);
        assert_contains(bench.error.message, CASES[row][1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_chunk_that_is_tried_again_is_collected_once),
        cmocka_unit_test(fetching_ahead_for_a_lookup_is_not_collected),
        cmocka_unit_test(a_runaway_item_does_not_lose_what_was_collected),
        cmocka_unit_test(hooks_get_their_subjects_and_listeners_come_first),
        cmocka_unit_test(a_stage_of_listeners_alone_lets_items_pass),
        cmocka_unit_test(a_script_without_its_function_is_refused),
        cmocka_unit_test(a_worker_refuses_what_it_cannot_carry_out),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
