#include "tests/support/job_text.h"

#define STEP "{name: s, read: {collection: a.b}, write: {collection: a.c}}"

// What follows starts at line 7, column 13.
#define FILTER                                                                                               \
    "job: j\nsteps:\n- name: s\n  write: {collection: a.c}\n  read:\n    collection: a.b\n    filter: "

static void assert_reads_as(const char *yaml, const char *expected) {
    g_autofree char *text = g_strdup_printf(FILTER "{x: %s}\n", yaml);
    assert_step_has(text, (Given){}, "read.filter.x", expected);
}

static void assert_value_refused(const char *yaml, const char *part) {
    g_autofree char *text = g_strdup_printf(FILTER "{x: %s}\n", yaml);
    assert_job_refused(text, (Given){}, part);
}

static void assert_refused(const char *text, const char *part) {
    assert_job_refused(text, (Given){}, part);
}

static void scalars_follow_the_core_schema(void **) {
    assert_reads_as("[no, on, 2024-01-01, 1_000, 12:30, '1', !!str 2, NaN]",
                    "['no', 'on', '2024-01-01', '1_000', '12:30', '1', '2', 'NaN']");
    assert_reads_as("[true, FALSE, ~, null, '', \"a\\0b\"]", "[true, false, null, null, '', 'a\\u0000b']");
    assert_reads_as("[010, 0o17, 0x1F, +5, 1.0, .5, 1e3]", "[10, 15, 31, 5, 1.0, 0.5, 1000.0]");
    assert_reads_as("-.inf", "{'$numberDouble': '-Infinity'}");
}

static void integers_take_the_size_that_they_need(void **) {
    assert_reads_as("-2147483648", "{'$numberInt': '-2147483648'}");
    assert_reads_as("2147483648", "{'$numberLong': '2147483648'}");
    assert_reads_as("9223372036854775807", "{'$numberLong': '9223372036854775807'}");
    assert_value_refused("9223372036854775808", "job.yaml:7:17: 9223372036854775808 does not fit in 64 bits");
    assert_value_refused("1e999", "too large for a double");
}

static void extended_json_gives_every_type(void **) {
    assert_reads_as("{$date: 2024-03-01}", "{'$date': '2024-03-01T00:00:00Z'}");
    assert_reads_as("{$date: 1709251200000}", "{'$date': '2024-03-01T00:00:00Z'}");
    assert_reads_as("{$date: {$numberLong: '-5'}}", "{'$date': {'$numberLong': '-5'}}");
    assert_reads_as("{$numberDecimal: 1.10}", "{'$numberDecimal': '1.10'}");
    assert_reads_as("[{$numberLong: 1}, {$numberInt: '1'}, {$numberDouble: 1}]",
                    "[{'$numberLong': '1'}, 1, 1.0]");
    assert_reads_as("{$oid: 000000000000000000000001}", "{'$oid': '000000000000000000000001'}");
    assert_reads_as("{$binary: {base64: AQID, subType: 00}}",
                    "{'$binary': {'base64': 'AQID', 'subType': '00'}}");
    assert_reads_as("{$uuid: 3b241101-e2bb-4255-8caf-4136c566a962}",
                    "{'$binary': {'base64': 'OyQRAeK7QlWMr0E2xWapYg==', 'subType': '04'}}");
    assert_reads_as("{$regularExpression: {pattern: ^a, options: i}}",
                    "{'$regularExpression': {'pattern': '^a', 'options': 'i'}}");
    assert_reads_as("[{$timestamp: {t: 4000000000, i: 1}}, {$minKey: 1}]",
                    "[{'$timestamp': {'t': 4000000000, 'i': 1}}, {'$minKey': 1}]");
}

static void extended_json_that_would_be_cut_or_guessed_is_refused(void **) {
    assert_value_refused("{$date: 2023-02-29}", "job.yaml:7:17: there is no such date");
    assert_value_refused("{$date: 2024-03-01, $lt: 1}", "`$lt` cannot stand beside $date");
    assert_value_refused("{$oid: 65e1a0c0f1d2c3b4a596877z}", "is not an ObjectId");
    assert_value_refused("{$numberInt: 2147483648}", "does not fit in 32 bits");
    assert_value_refused("{$numberLong: [1]}", "not a valid $numberLong");
    assert_value_refused("{$numberDecimal: '1,5'}", "is not a number");
    assert_value_refused("{$numberDecimal: 1.2345678901234567890123456789012345}",
                         "does not fit in a decimal");
    assert_value_refused("{$numberDecimal: 1e4294967297}", "does not fit in a decimal");
    assert_value_refused("{$timestamp: {t: 5000000000, i: 1}}", "not a valid $timestamp");
    assert_value_refused("{$binary: {base64: AQID, subType: 123}}", "not a valid $binary");
    assert_value_refused("{$regularExpression: {pattern: a, options: g}}", "not a valid $regularExpression");
    assert_value_refused("{$uuid: 3b24}", "not a valid $uuid");
}

static void regex_and_type_stay_query_operators(void **) {
    const char *text = FILTER "{x: {$regex: ^a, $options: i}, y: {$type: string}}";
    assert_step_has(text, (Given){}, "read.filter.x.$regex", "'^a'");
    assert_step_has(text, (Given){}, "read.filter.y.$type", "'string'");
}

static void json_with_a_byte_order_mark_tabs_and_crlf_is_read(void **) {
    assert_step_has("\ufeff{\r\n\t\"job\":\"j\",\r\n\t\"steps\":[{\"name\":\"\\ud83d\\ude00\",\r\n"
                    "\t\t\"read\":{\"collection\":\"a.b\"},\"write\":{\"collection\":\"a.c\"}}]\r\n}\r\n",
                    (Given){}, "name", "'\U0001F600'");
}

static void steps_keep_their_order_and_may_share_an_anchor(void **) {
    g_autoptr(Job) job =
        job_from_text("job: 2024\nsteps:\n"
                      "- {name: one, read: {collection: a.b}, write: &middle {collection: a.c}}\n"
                      "- {name: 2, read: *middle, write: {collection: a.d}}\n",
                      (Given){});
    g_autoptr(StepDefinition) second = job_bind_step(job, 1, &(Error){});
    assert_string_equal(job_name(job), "2024");
    assert_int_equal(job_step_count(job), 2);
    assert_string_equal(second->name, "2");
    assert_string_equal(second->source.collection, "c");
}

static void the_outline_is_checked(void **) {
    assert_refused("# nothing\n", "job.yaml:1:1: the file is empty");
    assert_refused("- a\n", "job.yaml:1:1: a job file must be a mapping");
    assert_refused("steps: [" STEP "]\n", "job.yaml:1:1: `job` is missing");
    assert_refused("job: j\nsteps: []\n", "job.yaml:2:8: `steps` must list one step or more");
    assert_refused("job: j\nstep: []\n", "job.yaml:2:1: unknown top-level key `step`; did you mean `steps`?");
    assert_refused("job: j\nlistener: []\n", "job.yaml:2:1: unknown top-level key `listener`");
    assert_refused("job: j\nsteps: [copy]\n", "job.yaml:2:9: a step must be a mapping");
    assert_refused("job: j\nsteps: [{name: null}]\n", "job.yaml:2:10: `name` has no value");
    assert_refused("job: j\nsteps:\n- " STEP "\n- " STEP "\n",
                   "job.yaml:4:4: an earlier step is named `s` too");
    assert_refused("job: j\nsteps: []\njob: k\n",
                   "job.yaml:3:1: duplicate key `job`; keep this one or the one on line 1");
    assert_refused("job: j\n---\njob: k\n", "job.yaml:3:1: a second document");
}

static void slips_in_typing_get_a_hint(void **) {
    assert_value_refused("${params.x}", "job.yaml:7:18: invalid YAML");
    assert_value_refused("${params.x}", "put a placeholder in quotes");
    assert_value_refused("\"\\d\"", "use single quotes");
    assert_value_refused("{kind:void}", "job.yaml:7:18: the key `kind:void` has no value");
    assert_value_refused("1,000", "the key `000` has no value");
    assert_value_refused("\u201cvoid\u201d", "retype the curly quotes");
    assert_value_refused("[// why\n      1]", "start a comment with `#`");
    assert_value_refused("*nothing", "`*nothing` refers to no finished value");
    assert_value_refused("&loop [*loop]", "`*loop` refers to no finished value");
    assert_value_refused("{<<: {a: 1}}", "no merge key");
    assert_value_refused("!!float 1", "the only tag is `!!str`");
    assert_value_refused("{\"a\\0b\": 1}", "a key must be text without NUL");
    assert_refused("job: j\nsteps:\n\t- name: s\n", "indent with spaces, not tabs");
    assert_refused("```yaml\njob: j\n```\n", "remove the lines of backticks");
    assert_refused("job: j\n# caf\xe9\n", "job.yaml:2:6: this is not UTF-8 text");
}

static void size_nesting_and_aliases_are_limited(void **) {
    g_autofree char *comment = g_strnfill((1 << 20) + 1, '#');
    assert_refused(comment, "larger than 1 MiB");
    g_autofree char *brackets = g_strnfill(10'000, '[');
    assert_refused(brackets, "job.yaml:1:65: nested more than 64 levels deep");

    g_autoptr(GString) wide = g_string_new("- &a0 x\n");
    g_autoptr(GString) deep = g_string_new("- &a0 x\n");
    for (int i = 0; i < 100; i++) {
        g_string_append_printf(wide, "- &a%d [*a%d, *a%d]\n", i + 1, i, i);
        g_string_append_printf(deep, "- &a%d [*a%d]\n", i + 1, i);
    }
    assert_refused(wide->str, "aliases expand to more than 1 MiB");
    assert_refused(deep->str, "job.yaml:65:10: nested more than 64 levels deep");
}

static void a_file_that_cannot_be_read_is_a_usage_error(void **) {
    Error error = {};
    assert_true(job_load("no-such-job.yaml", nullptr, nullptr, &error) == nullptr);
    assert_int_equal(error.kind, ERROR_USAGE);
    assert_contains(error.message, "no-such-job.yaml: cannot read the job file: No such file");
}

static void errors_of_the_step_and_the_pipeline_name_their_line(void **) {
    assert_refused(FILTER "{}\n    fliter: {}\n",
                   "job.yaml:8:5: unknown `read` key `fliter`; did you mean `filter`?");
    assert_refused(FILTER "{a: null}\n  chunk_size: 0\n", "job.yaml:8:15: `chunk_size` cannot be 0");
    assert_refused(FILTER "{}\n  process:\n  - $set: {a: 1}\n  - $sett: {a: 1}\n", "job.yaml:10:5: ");
    assert_refused(FILTER "{}\n  process:\n  - $set:\n      a: 1\n      b: $$NOTHING\n      c: 1\n",
                   "job.yaml:11:");
}

static void a_later_error_gets_the_line_of_the_nearest_key(void **) {
    g_autoptr(Job) job = job_from_text(FILTER "{}\n", (Given){});
    Error present = {.kind = ERROR_PERMANENT, .message = "cause"};
    Error absent = present;
    job_locate_error(job, 0, "read.filter", &present);
    job_locate_error(job, 0, "write.key", &absent);
    assert_contains(present.message, "job.yaml:7:5: cause");
    assert_contains(absent.message, "job.yaml:4:3: cause");
    assert_int_equal(absent.kind, ERROR_PERMANENT);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scalars_follow_the_core_schema),
        cmocka_unit_test(integers_take_the_size_that_they_need),
        cmocka_unit_test(extended_json_gives_every_type),
        cmocka_unit_test(extended_json_that_would_be_cut_or_guessed_is_refused),
        cmocka_unit_test(regex_and_type_stay_query_operators),
        cmocka_unit_test(json_with_a_byte_order_mark_tabs_and_crlf_is_read),
        cmocka_unit_test(steps_keep_their_order_and_may_share_an_anchor),
        cmocka_unit_test(the_outline_is_checked),
        cmocka_unit_test(slips_in_typing_get_a_hint),
        cmocka_unit_test(size_nesting_and_aliases_are_limited),
        cmocka_unit_test(a_file_that_cannot_be_read_is_a_usage_error),
        cmocka_unit_test(errors_of_the_step_and_the_pipeline_name_their_line),
        cmocka_unit_test(a_later_error_gets_the_line_of_the_nearest_key),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
