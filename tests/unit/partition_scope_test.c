#include "tests/support/job_text.h"

// What follows is a key of the step, on line 5.
#define NAMED "job: j\nparams: {n: {type: int, default: 1}}\nsteps:\n- name: s\n  "
#define READ "read: {collection: a.b}\n  "
#define WRITE "write: {collection: a.c}\n  "
#define BY_DAY "partition: {field: at, by: [month, day], timezone: Asia/Seoul}\n  "
#define BY_KEY "partition: {field: _id, by: key, count: 4}\n  "
#define FILTERED(filter) NAMED "read: {collection: a.b, filter: " filter "}\n  " WRITE

static const char FIFTH_OF_MARCH[] =
    "{'name': '2024-03-05', 'number': {'$numberLong': '4'}, 'parent': '2024-03',"
    " 'from': {'$date': '2024-03-04T15:00:00Z'}, 'to': null}";

static StepDefinition *bind_partition(const char *text, const char *context, Error *error) {
    g_autoptr(Job) job = job_from_text(text, (Given){});
    g_autoptr(bson_t) document = json("%s", context);
    return job_bind_partition(job, 0, value_of_bson(document), error);
}

static void assert_partition_has(const char *text, const char *context, const char *path,
                                 const char *expected) {
    Error error = {};
    g_autoptr(StepDefinition) step = bind_partition(text, context, &error);
    assert_string_equal(error.message, "");
    assert_value_at(step->document, path, expected);
}

static void a_partition_binds_its_context_as_data(void **) {
    assert_partition_has(
        FILTERED("{x: ['${partition.from}', '${partition.to}', '${partition.number}', '${params.n}']}")
            BY_DAY,
        FIFTH_OF_MARCH, "read.filter.x",
        "[{'$date': '2024-03-04T15:00:00Z'}, null, {'$numberLong': '4'}, 1]");
    assert_partition_has(NAMED READ WRITE BY_DAY
                         "process: [$set: {a: '${partition.parent}: ${partition.from}'}]",
                         FIFTH_OF_MARCH, "process", "[{'$set': {'a': {'$literal': '2024-03: 2024-03-05'}}}]");
}

static void a_wrapper_waits_for_the_partition(void **) {
    const char *text = FILTERED("{x: {$date: '${partition.name}T06:00'}}") BY_DAY;
    assert_partition_has(text, FIFTH_OF_MARCH, "read.filter.x", "{'$date': '2024-03-04T21:00:00Z'}");
    Error error = {};
    assert_true(bind_partition(text, "{'name': 'other'}", &error) == nullptr);
    assert_contains(error.message, "job.yaml:5:39: `otherT06:00` is not a date");
}

static void a_date_operator_takes_a_partitions_bound(void **) {
    const char *text = NAMED READ WRITE BY_DAY
        "process: [$set: {a: {$year: '${partition.from}'},\n"
        "    b: {$dateTrunc: {date: {$date: '${partition.name}'}, unit: month}},\n"
        "    c: {$dateToString: {date: '${partition.from}', format: '${partition.parent} %d'}}}]";
    assert_partition_has(
        text, FIFTH_OF_MARCH, "process",
        "[{'$set': {'a': {'$year': {'$literal': {'$date': '2024-03-04T15:00:00Z'}}},"
        " 'b': {'$dateTrunc': {'date': {'$literal': {'$date': '2024-03-04T15:00:00Z'}}, 'unit': 'month'}},"
        " 'c': {'$dateToString': {'date': {'$literal': {'$date': '2024-03-04T15:00:00Z'}},"
        " 'format': {'$literal': '2024-03 %d'}}}}}]");
}

static void a_key_may_be_any_value_but_an_operator(void **) {
    const char *text = FILTERED("{x: '${partition.from}'}") BY_KEY;
    assert_partition_has(text, "{'from': {'day': 5}}", "read.filter.x", "{'day': 5}");
    Error error = {};
    assert_true(bind_partition(text, "{'from': {'$ne': 5}}", &error) == nullptr);
    assert_contains(error.message, "starts with `$ne`, which a query would take for an operator");
    assert_partition_has(FILTERED("{x: 'from ${partition.from}'}") BY_KEY,
                         "{'from': {'$oid': '65e1a0c0f1d2c3b4a5968778'}}", "read.filter.x",
                         "'from 65e1a0c0f1d2c3b4a5968778'");
}

static void the_whole_steps_identity_shows_the_placeholder(void **) {
    g_autoptr(Job) job =
        job_from_text(FILTERED("{x: '${ partition.to }', y: {$numberInt: '${partition.number}'}}") BY_DAY
                      "process: [$set: {a: '${params.n}/${partition.name}'}]",
                      (Given){});
    g_autoptr(StepDefinition) step = job_bind_step(job, 0, &(Error){});
    g_autoptr(bson_t) identity = step_definition_identity(step);
    assert_string_equal(
        value_text(value_field(value_of_bson(identity), "filter")),
        "{\"x\": \"${partition.to}\", \"y\": \"{ \\\"$numberInt\\\" : \\\"${partition.number}\\\" }\"}");
    assert_contains(value_text(value_field(value_of_bson(identity), "pipeline")), "\"1/${partition.name}\"");
}

static void only_a_partitions_placeholder_makes_a_key_vary(void **) {
    g_autoptr(Job) job = job_from_text(FILTERED("{x: '${params.n} $${partition.name}'}") BY_DAY
                                       "process: [$set: {a: ['${partition.name}']}]",
                                       (Given){});
    assert_false(job_step_varies(job, 0, "read.filter"));
    assert_true(job_step_varies(job, 0, "process"));
    g_autoptr(Job) filtered = job_from_text(FILTERED("{x: '${partition.name}'}") BY_DAY, (Given){});
    assert_true(job_step_varies(filtered, 0, "read.filter"));
    assert_false(job_step_varies(filtered, 0, "process"));
}

static void it_is_refused_where_no_partition_can_bind_it(void **) {
    const char *reason = "may stand only in `read.filter` and `process`";
    assert_job_refused(FILTERED("{x: '${partition.name}'}"), (Given){},
                       "job.yaml:5:40: `${partition.NAME}` has no value in a step without `partition`");
    assert_job_refused(NAMED BY_DAY READ "write: {collection: 'a.c${partition.name}'}", (Given){}, reason);
    assert_job_refused(NAMED BY_DAY WRITE "read: {collection: 'a.b${partition.name}'}", (Given){}, reason);
    assert_job_refused(NAMED BY_DAY READ WRITE "chunk_size: ${partition.number}", (Given){}, reason);
    assert_job_refused(NAMED BY_DAY READ
                       "write: {collection: a.c, mode: rebuild, scope: {x: '${partition.to}'}}",
                       (Given){}, reason);
    assert_job_refused(NAMED READ WRITE "partition: {field: at, by: day, timezone: '${partition.name}'}",
                       (Given){}, reason);
    assert_job_refused(NAMED BY_DAY READ WRITE
                       "process: [$group: {_id: $a}, $unset: b, $set: {a: '${partition.name}'}]",
                       (Given){}, "cannot follow `$group`");
}

static void an_unknown_name_gets_a_hint(void **) {
    assert_job_refused(FILTERED("{x: '${partition.nmae}'}") BY_DAY, (Given){},
                       "did you mean `partition.name`?");
    assert_job_refused(FILTERED("{x: {$date: '${partition.form}'}}") BY_DAY, (Given){},
                       "did you mean `partition.from`?");
    assert_job_refused(FILTERED("{x: '${partition}'}") BY_DAY, (Given){},
                       "unknown placeholder `${partition}`");
    assert_job_refused(FILTERED("{x: '${partition.parent}'}") BY_KEY, (Given){}, "needs two levels");
}

static void a_scope_is_a_query_and_is_stated_with_bounds(void **) {
#define BOUNDED                                                                                              \
    NAMED READ "partition: {field: at, by: day, to: 2024-03-01}\n  write: {collection: a.c, mode: rebuild"
    assert_job_refused(
        BOUNDED "}", (Given){},
        "job.yaml:7:28: a rebuild with `partition.from` or `partition.to` must state its `scope`");
    assert_step_has(BOUNDED ", scope: {$expr: '${params.n}', b: '${params.n}'}}", (Given){}, "write.scope",
                    "{'$expr': {'$literal': 1}, 'b': 1}");
    assert_step_has(NAMED READ BY_DAY "write: {collection: a.c, mode: rebuild}", (Given){}, "write.mode",
                    "'rebuild'");
}

constexpr int BINDINGS_A_THREAD = 200;

static void *count_right_bindings(void *job) {
    int right = 0;
    for (int64_t number = 0; number < BINDINGS_A_THREAD; number++) {
        g_autoptr(bson_t) context = BCON_NEW("number", BCON_INT64(number));
        g_autoptr(StepDefinition) step = job_bind_partition(job, 0, value_of_bson(context), &(Error){});
        right += step && value_integer(value_field(step->filter, "x")) == number;
    }
    return g_memdup2(&right, sizeof right);
}

static void threads_bind_partitions_at_once(void **) {
    g_autoptr(Job) job =
        job_from_text(FILTERED("{x: '${partition.number}', y: {$date: 2024-03-01}}") BY_DAY, (Given){});
    GThread *threads[4];
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++) {
        threads[i] = g_thread_new("binder", count_right_bindings, job);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(threads); i++) {
        g_autofree int *right = g_thread_join(threads[i]);
        assert_int_equal(*right, BINDINGS_A_THREAD);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_partition_binds_its_context_as_data),
        cmocka_unit_test(a_wrapper_waits_for_the_partition),
        cmocka_unit_test(a_date_operator_takes_a_partitions_bound),
        cmocka_unit_test(a_key_may_be_any_value_but_an_operator),
        cmocka_unit_test(the_whole_steps_identity_shows_the_placeholder),
        cmocka_unit_test(only_a_partitions_placeholder_makes_a_key_vary),
        cmocka_unit_test(it_is_refused_where_no_partition_can_bind_it),
        cmocka_unit_test(an_unknown_name_gets_a_hint),
        cmocka_unit_test(a_scope_is_a_query_and_is_stated_with_bounds),
        cmocka_unit_test(threads_bind_partitions_at_once),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
