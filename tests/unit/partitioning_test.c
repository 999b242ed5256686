#include "tests/support/job_text.h"

// What follows is a key of the step, on line 11.
#define STEP                                                                                                 \
    "job: j\n"                                                                                               \
    "params:\n"                                                                                              \
    "  day: {type: date, default: 2024-03-01}\n"                                                             \
    "  text: {default: ' 2024/4/1'}\n"                                                                       \
    "  zone: {default: Asia/Seoul}\n"                                                                        \
    "  n: {type: int, default: 8}\n"                                                                         \
    "steps:\n"                                                                                               \
    "- name: s\n"                                                                                            \
    "  read: {collection: a.b}\n"                                                                            \
    "  write: {collection: a.c}\n  "

constexpr int64_t MARCH_IN_UTC = 1'709'251'200'000;
constexpr int64_t HOUR = 3'600'000;
constexpr int64_t DAY = 24 * HOUR;

static StepDefinition *step_with(const char *keys) {
    g_autofree char *text = g_strdup_printf(STEP "partition: {%s}\n", keys);
    g_autoptr(Job) job = job_from_text(text, (Given){});
    return job_bind_step(job, 0, &(Error){});
}

static void assert_refused(const char *keys, const char *part) {
    g_autofree char *text = g_strdup_printf(STEP "partition: {%s}\n", keys);
    assert_job_refused(text, (Given){}, part);
    assert_job_refused(text, (Given){}, "job.yaml:11:");
}

static void assert_date(Value value, int64_t milliseconds) {
    assert_int_equal(value.type, BSON_TYPE_DATE_TIME);
    assert_int_equal(value_integer(value), milliseconds);
}

static void assert_from(const char *keys, int64_t milliseconds) {
    g_autofree char *all = g_strconcat("field: at, by: day, ", keys, nullptr);
    g_autoptr(StepDefinition) step = step_with(all);
    assert_date(step->partition.from, milliseconds);
}

static void assert_identity(const char *keys, const char *expected) {
    g_autoptr(StepDefinition) step = step_with(keys);
    g_autoptr(bson_t) identity = step_definition_identity(step);
    g_autofree char *text = g_strdup(value_text(value_field(value_of_bson(identity), "partition")));
    assert_string_equal(g_strdelimit(text, "\"", '\''), expected);
}

static void what_is_left_out_has_its_default(void **) {
    g_autoptr(StepDefinition) step = step_with("field: a.at, by: hour");
    const Partitioning *partition = &step->partition;
    assert_string_equal(partition->field, "a.at");
    assert_string_equal(split_name(partition->by), "hour");
    assert_int_equal(partition->outer, SPLIT_NONE);
    assert_true(value_missing(partition->from) && value_missing(partition->to) && !partition->timezone);
    assert_int_equal(partition->grid, 0);
    assert_string_equal(handler_name(partition->handler), "remote");
    g_autoptr(GTimeZone) zone = partitioning_zone(partition);
    assert_int_equal(g_time_zone_get_offset(zone, 0), 0);
}

static void what_is_given_is_read(void **) {
    g_autoptr(StepDefinition) step =
        step_with("field: at, by: [month, day], from: '${params.day}', "
                  "to: '${params.text}', timezone: '${params.zone}', grid: 4, handler: local");
    const Partitioning *partition = &step->partition;
    assert_int_equal(partition->outer, SPLIT_MONTH);
    assert_int_equal(partition->by, SPLIT_DAY);
    assert_date(partition->from, MARCH_IN_UTC - (9 * HOUR));
    assert_date(partition->to, MARCH_IN_UTC + (31 * DAY) - (9 * HOUR));
    assert_string_equal(partition->timezone, "Asia/Seoul");
    assert_int_equal(partition->grid, 4);
    assert_int_equal(partition->handler, HANDLER_LOCAL);
}

static void keys_are_bounded_by_values_of_one_type(void **) {
    g_autoptr(StepDefinition) step = step_with("field: _id, by: key, count: '${params.n}', from: 1, to: 2.5");
    assert_int_equal(step->partition.by, SPLIT_KEY);
    assert_int_equal(step->partition.count, 8);
    assert_int_equal(step->partition.from.type, BSON_TYPE_INT32);
    g_autoptr(StepDefinition) texts = step_with("field: day, by: key, count: 1, to: 2024-03-01");
    assert_string_equal(value_text(texts->partition.to), "2024-03-01");
    assert_refused("field: a, by: key, count: 2, from: 1, to: z",
                   "`from` is of type int, but `to` of type string");
    assert_refused("field: a, by: key, count: 2, from: [1]", "`from` cannot be of type array");
    assert_refused("field: a, by: key, count: 2, to: {$maxKey: 1}", "`to` cannot be of type maxKey");
    assert_refused("field: a, by: key, count: 2, from: 5, to: 5.0", "nothing lies from 5 to 5.0");
}

static void a_bare_date_is_midnight_in_the_steps_zone(void **) {
    assert_from("from: 2024-03-01", MARCH_IN_UTC);
    assert_from("from: 20240301, timezone: +0900", MARCH_IN_UTC - (9 * HOUR));
    assert_from("from: {$date: 2024-03-01}, timezone: -03:30", MARCH_IN_UTC + (7 * HOUR / 2));
    assert_from("from: 2024-03-11, timezone: America/New_York", MARCH_IN_UTC + (10 * DAY) + (4 * HOUR));
    assert_from("from: 2024-03-01T00:00Z, timezone: Asia/Seoul", MARCH_IN_UTC);
    assert_step_has(STEP
                    "process: [$set: {a: {$date: 2024-03-01}, b: '${params.day}', c: 'on ${params.day}'}]\n"
                    "  partition: {field: at, by: day, timezone: Asia/Seoul}\n",
                    (Given){}, "process",
                    "[{'$set': {'a': {'$date': '2024-02-29T15:00:00Z'}, 'b': {'$literal': {'$date': "
                    "'2024-02-29T15:00:00Z'}}, 'c': {'$literal': 'on 2024-03-01'}}}]");
}

static void dates_that_bound_nothing_are_refused(void **) {
    assert_refused("field: at, by: day, from: 2024", "`from`: `2024` is not a date");
    assert_refused("field: at, by: day, to: 01/02/2024", "`to`: `01/02/2024` is ambiguous");
    assert_refused("field: at, by: day, to: null", "`to` has no value");
    assert_refused("field: at, by: day, from: 2024-03-01, to: '${params.day}', timezone: Asia/Seoul",
                   "nothing lies from 2024-03-01 to 2024-03-01; `to` is exclusive");
}

static void units_are_checked(void **) {
    assert_refused("field: at", "`by` is missing");
    assert_refused("field: at, by: Month", "did you mean `month`?");
    assert_refused("field: at, by: [months, day]", "did you mean `month`?");
    assert_refused("field: at, by: week", "expected one of: year, month, day, hour, key");
    assert_refused("field: at, by: custom", "`field` does not go with `by: custom`");
    assert_refused("by: [month, custom]", "`custom` cannot be one of two levels");
    assert_refused("field: at, by: 'month, day'", "one unit or a list of two");
    assert_refused("field: at, by: []", "one unit or a list of two");
    assert_refused("field: at, by: [day, month]", "longer unit first; write [month, day]");
    assert_refused("field: at, by: [day, day]", "`by` has `day` twice");
    assert_refused("field: at, by: [year, month, day]", "more than two levels");
    assert_refused("field: at, by: [day, key], count: 2", "`key` cannot be one of two levels");
}

static void the_other_keys_are_checked(void **) {
    assert_refused("by: day", "`field` is missing");
    assert_refused("field: $at, by: day", "`$at` is not a field's name");
    assert_refused("field: a..b, by: day", "is not a field's name");
    assert_refused("field: at, by: key", "`count` is missing");
    assert_refused("field: at, by: key, count: 100001", "from 1 to 100000");
    assert_refused("field: at, by: day, count: 4", "`count` goes only with `by: key`");
    assert_refused("field: at, by: day, grid: 0", "`grid` cannot be 0");
    assert_refused("field: at, by: day, handler: Remote", "did you mean `remote`?");
    assert_refused("field: at, by: day, timeZone: UTC", "did you mean `timezone`?");
    assert_job_refused(STEP "partition: day", (Given){},
                       "`partition` is of type string, but must be a mapping");
}

static void a_zone_is_never_a_path_or_a_rule(void **) {
    const char *const *names = (const char *const[]){
        "Asia/Soul", "Asia", "KST-9", "/usr/share/zoneinfo/UTC", "Asia/../UTC", "zone.tab",
        "localtime", "''",   nullptr};
    for (; *names; names++) {
        g_autofree char *keys = g_strconcat("field: at, by: day, timezone: ", *names, nullptr);
        assert_refused(keys, "time zone");
    }
    assert_refused("field: at, by: day, timezone: asia/seoul", "the nearest name is `Asia/Seoul`");
    assert_refused("field: at, by: day, timezone: +90", "no time zone has the offset +90");
    // As a POSIX rule, it would have today's daylight saving time in every year.
    assert_from("from: 1970-04-01, timezone: EST5EDT", (90 * DAY) + (5 * HOUR));
    assert_refused("field: at, by: day, timezone: null", "`timezone` has no value");
    assert_refused("field: at, by: day, timezone: [UTC]", "`timezone` is of type array");
    assert_refused("field: at, by: day, timezone: '${params.zon}'", "did you mean `params.zone`?");
}

static void the_identity_has_what_decides_the_ranges(void **) {
    assert_identity("field: at, by: day", "'at' by day, timezone UTC");
    assert_identity("field: at, by: [day], timezone: UTC, grid: 2, handler: chunks",
                    "'at' by day, timezone UTC");
    assert_identity("field: n, by: key, count: 4, from: 1, to: 9",
                    "'n' by key, count 4, from 1, to 9, timezone UTC");
    const char *march =
        "'at' by month and day, from { '$date' : '2024-02-29T15:00:00Z' }, timezone Asia/Seoul";
    assert_identity("field: at, by: [month, day], from: 2024-03-01, timezone: Asia/Seoul", march);
    assert_identity("field: at, by: [month, day], from: '${params.day}', timezone: Asia/Seoul", march);
}

static bool same_instance(const char *text, const char *one, const char *other) {
    g_autoptr(Job) left = job_from_text(text, ASSIGNED(one));
    g_autoptr(Job) right = job_from_text(text, ASSIGNED(other));
    return bson_equal(job_identity(left), job_identity(right));
}

#define IN_SEOUL                                                                                             \
    "- {name: t, read: {collection: a.c}, write: {collection: a.d},\n"                                       \
    "   partition: {field: at, by: day, from: '${params.day}', timezone: Asia/Seoul}}\n"

static void an_instance_reads_its_dates_in_the_first_named_zone(void **) {
    const char *text = STEP "chunk_size: 5\n" IN_SEOUL;
    assert_true(same_instance(text, "day=2024-03-01", "day=2024-03-01T00:00+09:00"));
    assert_false(same_instance(text, "day=2024-03-01", "day=2024-03-01T00:00Z"));
    g_autoptr(Job) job = job_from_text(text, (Given){});
    assert_value_at(job_parameters(job), "day", "{'$date': '2024-02-29T15:00:00Z'}");
}

static void dates_that_differ_in_any_step_name_two_instances(void **) {
    const char *text = STEP "process: [$set: {day: '${ params.day }'}]\n" IN_SEOUL;
    assert_false(same_instance(text, "day=2024-03-01", "day=2024-03-01T00:00+09:00"));
    assert_false(same_instance(text, "day=2024-03-01", "day=2024-03-01T00:00Z"));
    assert_true(same_instance(text, "day=2024-03-01", "day=2024/3/1"));
    assert_true(same_instance(text, "day=2024-02-29T15:00Z", "day=2024-03-01T00:00+09:00"));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_is_left_out_has_its_default),
        cmocka_unit_test(what_is_given_is_read),
        cmocka_unit_test(keys_are_bounded_by_values_of_one_type),
        cmocka_unit_test(a_bare_date_is_midnight_in_the_steps_zone),
        cmocka_unit_test(dates_that_bound_nothing_are_refused),
        cmocka_unit_test(units_are_checked),
        cmocka_unit_test(the_other_keys_are_checked),
        cmocka_unit_test(a_zone_is_never_a_path_or_a_rule),
        cmocka_unit_test(the_identity_has_what_decides_the_ranges),
        cmocka_unit_test(an_instance_reads_its_dates_in_the_first_named_zone),
        cmocka_unit_test(dates_that_differ_in_any_step_name_two_instances),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
