#include "tests/support/job_text.h"

// The declarations start on line 4.
#define PARAMS "job: j\nsteps: [{name: s, read: {collection: a.b}, write: {collection: a.c}}]\nparams:\n"
#define ENVIRONMENT(...) ((const char *const[]){__VA_ARGS__, nullptr})

static void assert_parameter(const char *text, Given given, const char *expected) {
    g_autoptr(Job) job = job_from_text(text, given);
    assert_value_at(job_parameters(job), "p", expected);
}

static void assert_same_identity(const char *text, const char *one, const char *other, bool same) {
    g_autoptr(Job) left = job_from_text(text, ASSIGNED(one));
    g_autoptr(Job) right = job_from_text(text, ASSIGNED(other));
    assert_int_equal(bson_equal(job_identity(left), job_identity(right)), same);
}

static void values_take_their_declared_type(void **) {
    assert_parameter(PARAMS "  p:\n", ASSIGNED("p= 007=x"), "' 007=x'");
    assert_parameter(PARAMS "  p: {}\n", ASSIGNED("p="), "''");
    assert_parameter(PARAMS "  p: {type: int}\n", ASSIGNED("p=007\r"), "7");
    assert_parameter(PARAMS "  p: {type: int}\n", ASSIGNED("p=5000000000"), "{'$numberLong': '5000000000'}");
    assert_parameter(PARAMS "  p: {type: decimal}\n", ASSIGNED("p=1.10"), "{'$numberDecimal': '1.10'}");
    assert_parameter(PARAMS "  p: {type: bool}\n", ASSIGNED("p=No"), "false");
    assert_parameter(PARAMS "  p: {type: date}\n", ASSIGNED("p=2024/3/1"),
                     "{'$date': '2024-03-01T00:00:00Z'}");
}

static void a_default_is_read_by_the_declared_type(void **) {
    assert_parameter(PARAMS "  p: {default: 007}\n", (Given){}, "'007'");
    assert_parameter(PARAMS "  p: {default: '$${x}'}\n", (Given){}, "'${x}'");
    assert_parameter(PARAMS "  p: {type: decimal, default: 1.10}\n", (Given){}, "{'$numberDecimal': '1.10'}");
    assert_parameter(PARAMS "  p: {type: decimal, default: {$numberDecimal: 1.10}}\n", (Given){},
                     "{'$numberDecimal': '1.10'}");
    assert_parameter(PARAMS "  p: {type: date, default: {$date: 2024-03-01}}\n", (Given){},
                     "{'$date': '2024-03-01T00:00:00Z'}");
}

static void the_command_line_wins_over_the_environment_and_that_over_the_default(void **) {
    const char *text = PARAMS "  a-b: {default: file}\n  c: {default: file}\n  d: {default: file}\n";
    Given given = ASSIGNED("c=typed");
    given.environment = ENVIRONMENT("HOME=/", "CHUNKLINE_PARAM_A_B=set", "CHUNKLINE_PARAM_C=set");
    g_autoptr(Job) job = job_from_text(text, given);
    g_autoptr(bson_t) expected = json("{'a-b': 'set', 'c': 'typed', 'd': 'file'}");
    assert_true(bson_equal(job_parameters(job), expected));
}

static void a_missing_unknown_or_repeated_one_is_named_with_its_line(void **) {
    const char *text = PARAMS "  from: {type: date}\n";
    assert_job_refused(text, (Given){},
                       "job.yaml:4:3: parameter `from` is missing; give it as in from=2024-03-01, or set "
                       "CHUNKLINE_PARAM_FROM");
    assert_job_refused(text, ASSIGNED("form=1"),
                       "job.yaml:3:1: unknown parameter `form`; did you mean `from`?");
    assert_job_refused(text, (Given){.environment = ENVIRONMENT("CHUNKLINE_PARAM_from=1")},
                       "in the environment; did you mean `CHUNKLINE_PARAM_FROM`?");
    assert_job_refused(text, ASSIGNED("from=2024-03-01", "from=2024-03-01"),
                       "job.yaml:4:3: parameter `from` is given twice");
    assert_job_refused(text, ASSIGNED("from"), "`from` is not NAME=VALUE");
    assert_job_refused(PARAMS, ASSIGNED("p=1"), "this job declares no `params`");
}

static void an_ill_typed_value_is_refused(void **) {
    assert_job_refused(PARAMS "  p: {type: int}\n", ASSIGNED("p=1,000"),
                       "job.yaml:4:3: parameter `p`, given as p=...: `1,000` is not a whole number");
    assert_job_refused(PARAMS "  p: {type: int}\n", (Given){.environment = ENVIRONMENT("CHUNKLINE_PARAM_P=")},
                       "given as CHUNKLINE_PARAM_P=...: `` is not a whole number");
    assert_job_refused(PARAMS "  p: {type: decimal}\n", ASSIGNED("p=1,5"), "`1,5` is not a number");
    assert_job_refused(PARAMS "  p: {type: decimal}\n", ASSIGNED("p=NaN"), "NaN is not finite");
    assert_job_refused(PARAMS "  p: {type: bool}\n", ASSIGNED("p=maybe"), "`maybe` is not a bool");
    assert_job_refused(PARAMS "  p: {type: date}\n", ASSIGNED("p=03/04/2024"), "is ambiguous");
    assert_job_refused(PARAMS "  p: {}\n", ASSIGNED("p=caf\xe9"), "not UTF-8");
}

static void a_bad_declaration_is_refused_even_if_a_value_is_given(void **) {
    Given given = ASSIGNED("p=1");
    assert_job_refused(PARAMS "  p: {type: data}\n", given,
                       "job.yaml:4:13: unknown parameter type `data`; did you mean `date`?");
    assert_job_refused(PARAMS "  p: {defualt: 1}\n", given, "job.yaml:4:7: unknown parameter key `defualt`");
    assert_job_refused(PARAMS "  p: {type: int, default: x}\n", given,
                       "job.yaml:4:27: `x` is not a whole number");
    assert_job_refused(PARAMS "  p: {default: [1]}\n", given, "a default must be one value");
    assert_job_refused(PARAMS "  p: {default: {$numberLong: 1}}\n", given, "this default is not text");
    assert_job_refused(PARAMS "  p: {default: '${params.q}'}\n", given,
                       "a default cannot hold a placeholder");
    assert_job_refused(PARAMS "  p: {identifying: no}\n", given, "`identifying` must be a bool");
    assert_job_refused(PARAMS "  p: date\n", given, "a parameter is declared by a mapping");
    assert_job_refused(PARAMS "  - p\n", given, "`params` must be a mapping");
    assert_job_refused(PARAMS "  a.b: {}\n", given, "`a.b` cannot name a parameter");
    assert_job_refused(PARAMS "  a-b: {}\n  A_B: {}\n", given,
                       "job.yaml:5:3: `a-b` and `A_B` would share CHUNKLINE_PARAM_A_B");
}

static void identity_follows_the_value_and_not_its_spelling(void **) {
    assert_same_identity(PARAMS "  p: {type: int}\n", "p=+007", "p=7", true);
    assert_same_identity(PARAMS "  p: {type: bool}\n", "p=YES", "p=true", true);
    assert_same_identity(PARAMS "  p: {type: decimal}\n", "p=1500.00", "p=1.5e3", true);
    assert_same_identity(PARAMS "  p: {type: decimal}\n", "p=1.000000000000000000000000000000000", "p=1",
                         true);
    assert_same_identity(PARAMS "  p: {type: decimal}\n", "p=-0.00", "p=0", true);
    assert_same_identity(PARAMS "  p: {type: decimal}\n", "p=1e6144", "p=10e6143", true);
    assert_same_identity(PARAMS "  p: {type: decimal}\n", "p=-1.5", "p=1.5", false);
    assert_same_identity(PARAMS "  p: {type: decimal}\n", "p=10", "p=1", false);
    assert_same_identity(PARAMS "  p: {type: date}\n", "p=2024/3/1", "p=2024-03-01T09:00+09:00", true);
    assert_same_identity(PARAMS "  p: {type: date}\n", "p=2024-03-01", "p=2024-03-02", false);
    assert_same_identity(PARAMS "  p: {identifying: false}\n", "p=a", "p=b", true);
}

static void the_stored_identity_keeps_its_bytes(void **) {
    static const char EXPECTED[] = "\x44\0\0\0"
                                   "\010b\0\x01"
                                   "\011d\0\x00\x84\x4f\xf7\x8d\x01\0\0"
                                   "\020i\0\x07\0\0\0"
                                   "\022l\0\0\0\0\0\x01\0\0\0"
                                   "\023m\0\x0b\0\0\0\0\0\0\0\0\0\0\0\0\0\x3e\x30"
                                   "\002s\0\x04\0\0\0abc\0";
    g_autoptr(Job) job = job_from_text(PARAMS "  s: {default: abc}\n"
                                              "  m: {type: decimal, default: 1.10}\n"
                                              "  l: {type: int, default: 4294967296}\n"
                                              "  i: {type: int, default: 7}\n"
                                              "  note: {default: x, identifying: false}\n"
                                              "  d: {type: date, default: 2024-03-01}\n"
                                              "  b: {type: bool, default: true}\n",
                                       (Given){});
    assert_int_equal(job_identity(job)->len, sizeof EXPECTED);
    assert_memory_equal(bson_get_data(job_identity(job)), EXPECTED, sizeof EXPECTED);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(values_take_their_declared_type),
        cmocka_unit_test(a_default_is_read_by_the_declared_type),
        cmocka_unit_test(the_command_line_wins_over_the_environment_and_that_over_the_default),
        cmocka_unit_test(a_missing_unknown_or_repeated_one_is_named_with_its_line),
        cmocka_unit_test(an_ill_typed_value_is_refused),
        cmocka_unit_test(a_bad_declaration_is_refused_even_if_a_value_is_given),
        cmocka_unit_test(identity_follows_the_value_and_not_its_spelling),
        cmocka_unit_test(the_stored_identity_keeps_its_bytes),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
