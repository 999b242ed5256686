// What the server cannot judge: messages, their places, and which names count as zones.
// tests/e2e/date_oracle_test.c compares the results.
#include "shared/pipeline/expression/forms.h"
#include "shared/value/civil.h"
#include "tests/support/testing.h"

#include <time.h>

// The result as JSON, or nullptr.
static char *evaluate(const bson_t *spec, const char *item_text, Error *error) {
    g_autoptr(bson_t) item = json("%s", item_text);
    Compiler compiler = {};
    Scratch scratch = {};
    const Expression *expression = expression_compile(&compiler, value_of_bson(spec), error);
    Value result;
    bool evaluated = expression && expression->evaluate(
                                       expression, &(Scope){.root = value_of_bson(item), .scratch = &scratch},
                                       &result, error);
    char *text = evaluated ? value_json(result) : nullptr;
    scratch_release(&scratch);
    compiler_release(&compiler);
    return text;
}

static void assert_day_starts(const char *zone, const char *instant, const char *expected) {
    g_autoptr(bson_t) spec = json("{'$dateTrunc': {'date': '$at', 'unit': 'day', 'timezone': '%s'}}", zone);
    g_autofree char *item = g_strdup_printf("{'at': {'$date': '%s'}}", instant);
    g_autofree char *start = evaluate(spec, item, &(Error){});
    assert_non_null(start);
    assert_contains(start, expected);
}

static void a_day_with_no_midnight_starts_when_the_gap_ends(void **) {
    assert_day_starts("America/Sao_Paulo", "2018-11-04T15:00:00Z", "2018-11-04T03:00:00Z");
}

static void a_day_with_two_midnights_starts_at_the_one_that_the_server_takes(void **) {
    assert_day_starts("America/Havana", "2023-11-05T15:00:00Z", "2023-11-05T05:00:00Z");
    assert_day_starts("Atlantic/Azores", "2023-10-29T15:00:00Z", "2023-10-29T01:00:00Z");
}

static void yearly_rules_go_on_for_ever(void **) {
    assert_day_starts("Europe/Dublin", "2040-01-15T12:00:00Z", "2040-01-15T00:00:00Z");
    assert_day_starts("Europe/Dublin", "2040-07-15T12:00:00Z", "2040-07-14T23:00:00Z");
    assert_day_starts("America/New_York", "5000-07-15T12:00:00Z", "5000-07-15T04:00:00Z");
}

// `place` is the path of the name, or of the value, to which the error must point.
static void assert_refused(const char *spec_text, const char *place, const char *message) {
    g_autoptr(bson_t) spec = json("%s", spec_text);
    Error error = {};
    g_autofree char *result = evaluate(spec, "{}", &error);
    assert_int_equal(error.kind, ERROR_USAGE);
    assert_contains(error.message, message);
    const char *last_dot = strrchr(place, '.');
    const uint8_t *value = value_at_path(value_of_bson(spec), place).data;
    assert_true(error.at == value || error.at == value - strlen(last_dot ? last_dot + 1 : place) - 1);
}

static void bad_arguments_are_refused_at_their_place(void **) {
    assert_refused("{'$year': ['$a', '$b']}", "$year", "`$year` takes exactly 1 argument, not 2");
    assert_refused("{'$year': []}", "$year", "not 0");
    assert_refused("{'$dateTrunc': '$at'}", "$dateTrunc", "an object of named arguments, not string");
    assert_refused("{'$dateTrunc': {'date': '$at'}}", "$dateTrunc", "needs the argument `unit`");
    assert_refused("{'$hour': {'date': '$at', 'timeZone': 'UTC'}}", "$hour.timeZone",
                   "`$hour` has no argument `timeZone`; did you mean `timezone`?");
    g_autoptr(bson_t) twice = json("{'$hour': {'date': '$a', 'date': '$b'}}");
    Error error = {};
    g_autofree char *result = evaluate(twice, "{}", &error);
    assert_contains(error.message, "`date` is given twice");
}

static void bad_constants_are_refused_before_any_item(void **) {
    assert_refused("{'$hour': {'date': '$at', 'timezone': 'asia/seoul'}}", "$hour.timezone",
                   "the nearest name is `Asia/Seoul`");
    assert_refused("{'$hour': {'date': '$at', 'timezone': {'$literal': 9}}}", "$hour.timezone",
                   "$hour: `timezone`: expected a string, not int");
    assert_refused("{'$dateTrunc': {'date': '$at', 'unit': 'days'}}", "$dateTrunc.unit",
                   "did you mean `day`?");
    assert_refused("{'$dateTrunc': {'date': '$at', 'unit': 'day', 'binSize': 1.5}}", "$dateTrunc.binSize",
                   "expected a whole number");
    assert_refused("{'$dateTrunc': {'date': '$at', 'unit': 'week', 'startOfWeek': 'mond'}}",
                   "$dateTrunc.startOfWeek", "did you mean `monday`?");
    assert_refused("{'$dateToString': {'date': '$at', 'format': '%y'}}", "$dateToString.format",
                   "`%y` is not a format specifier");
    assert_refused("{'$dateToString': {'date': '$at', 'format': '100%'}}", "$dateToString.format",
                   "write `%%`");
}

static void a_zone_is_never_a_path_or_a_rule(void **) {
    static const char *const NAMES[] = {"/usr/share/zoneinfo/Asia/Seoul",
                                        "Asia/../Asia/Seoul",
                                        "Asia//Seoul",
                                        ":Asia/Seoul",
                                        "right/UTC",
                                        "posixrules",
                                        "localtime",
                                        "Asia",
                                        "KST-9",
                                        "CET-1CEST,M3.5.0,M10.5.0/3",
                                        "Z",
                                        "+9",
                                        "+09:",
                                        "+09:00:00",
                                        ""};
    g_autoptr(bson_t) spec = json("{'$hour': {'date': '$at', 'timezone': '$zone'}}");
    for (size_t index = 0; index < G_N_ELEMENTS(NAMES); index++) {
        g_autofree char *item =
            g_strdup_printf("{'at': {'$date': '2024-03-01T00:00:00Z'}, 'zone': '%s'}", NAMES[index]);
        Error error = {};
        g_autofree char *result = evaluate(spec, item, &error);
        assert_int_equal(error.kind, ERROR_ITEM);
        assert_contains(error.message, "is neither a time zone nor an offset");
    }
}

static void the_calendar_agrees_with_the_c_librarys_on_each_day_of_a_cycle(void **) {
    for (int64_t day = -DAYS_PER_400_YEARS / 2; day <= DAYS_PER_400_YEARS / 2; day++) {
        struct tm fields;
        char expected[32];
        char actual[32];
        assert_true(strftime(expected, sizeof expected, "%Y %m %d %j %U %G %V %u",
                             gmtime_r(&(time_t){day * SECONDS_PER_DAY}, &fields)) > 0);
        int parts[PART_ISO_DAY_OF_WEEK + 1];
        for (DatePart part = 0; part <= PART_ISO_DAY_OF_WEEK; part++) {
            parts[part] = (int)civil_part(part, day * SECONDS_PER_DAY * 1000, 0);
        }
        g_snprintf(actual, sizeof actual, "%d %02d %02d %03d %02d %d %02d %d", parts[PART_YEAR],
                   parts[PART_MONTH], parts[PART_DAY_OF_MONTH], parts[PART_DAY_OF_YEAR], parts[PART_WEEK],
                   parts[PART_ISO_WEEK_YEAR], parts[PART_ISO_WEEK], parts[PART_ISO_DAY_OF_WEEK]);
        assert_string_equal(actual, expected);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_day_with_no_midnight_starts_when_the_gap_ends),
        cmocka_unit_test(a_day_with_two_midnights_starts_at_the_one_that_the_server_takes),
        cmocka_unit_test(yearly_rules_go_on_for_ever),
        cmocka_unit_test(bad_arguments_are_refused_at_their_place),
        cmocka_unit_test(bad_constants_are_refused_before_any_item),
        cmocka_unit_test(a_zone_is_never_a_path_or_a_rule),
        cmocka_unit_test(the_calendar_agrees_with_the_c_librarys_on_each_day_of_a_cycle),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
