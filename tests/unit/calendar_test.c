#include "shared/value/calendar.h"
#include "tests/support/testing.h"

constexpr int64_t MARCH_FIRST = 1'709'251'200'000;
constexpr int64_t HOUR = 3'600'000;

// A rule needs no time zone files.
static const char BERLIN[] = "CET-1CEST,M3.5.0,M10.5.0/3";

static int64_t instant(const char *text, const char *zone_name) {
    g_autoptr(GTimeZone) zone = g_time_zone_new_identifier(zone_name);
    Moment moment = {};
    Error error = {};
    moment_parse(text, &moment, &error);
    assert_string_equal(error.message, "");
    return moment_instant(moment, zone);
}

static void assert_refused(const char *text, const char *part) {
    Error error = {};
    assert_false(moment_parse(text, &(Moment){}, &error));
    assert_contains(error.message, part);
}

static void assert_spelt(int64_t milliseconds, const char *zone_name, const char *expected) {
    g_autoptr(GTimeZone) zone = g_time_zone_new_identifier(zone_name);
    g_autofree char *text = instant_spell(milliseconds, zone);
    assert_string_equal(text, expected);
}

static void dates_are_read_as_people_type_them(void **) {
    static const char *const SPELLINGS[] = {"2024-03-01",
                                            "2024/03/01",
                                            "2024-3-1",
                                            "2024.03.01",
                                            "20240301",
                                            "2024-03-01 0:00",
                                            "2024-03-01t00:00:00z",
                                            "2024-03-01 00:00:00 UTC",
                                            "2024-03-01T09:00+09",
                                            "2024-03-01 05:30:00 +0530",
                                            "2024-02-29T20:30:00-03:30"};
    for (size_t i = 0; i < G_N_ELEMENTS(SPELLINGS); i++) {
        assert_int_equal(instant(SPELLINGS[i], "UTC"), MARCH_FIRST);
    }
    assert_int_equal(instant("2024-03-01T00:00:00.5", "UTC"), MARCH_FIRST + 500);
    assert_int_equal(instant("2024-03-01T00:00:00.123999Z", "UTC"), MARCH_FIRST + 123);
    assert_int_equal(instant("1969-12-31 23:59:59.999", "UTC"), -1);
}

static void a_date_with_the_year_last_is_refused_with_the_spelling_to_use(void **) {
    assert_refused("03/04/2024", "is ambiguous; write year, month, day: 2024-03-04 or 2024-04-03");
    assert_refused("25.03.2024 10:00", "does not start with the year; write 2024-03-25");
}

static void impossible_and_unfinished_dates_are_refused(void **) {
    assert_refused("2023-02-29", "no such date");
    assert_refused("2024-13-01", "no such date");
    assert_refused("2024-03-01 24:00", "no such date");
    assert_refused("2024-03-01T00:00+25:00", "is not a date");
    assert_refused("2024-03-01 9:00 PM", "is not a date");
    assert_refused("2024-03", "is not a date");
    assert_refused("24-03-01", "is not a date");
    assert_refused("", "is not a date");
}

static void only_a_date_without_an_offset_follows_the_zone(void **) {
    assert_int_equal(instant("2024-03-01", BERLIN), MARCH_FIRST - HOUR);
    assert_int_equal(instant("2024-03-01T00:00Z", BERLIN), MARCH_FIRST);
    assert_int_equal(instant("2024-04-01", BERLIN) - instant("2024-03-31", BERLIN), 23 * HOUR);
    assert_int_equal(instant("2024-03-31 02:30", BERLIN), instant("2024-03-31 01:00Z", "UTC"));
    assert_int_equal(instant("2024-10-27 02:30", BERLIN), instant("2024-10-27 00:30Z", "UTC"));
}

static void an_instant_is_spelt_as_a_day_only_at_the_zones_midnight(void **) {
    assert_spelt(MARCH_FIRST, "UTC", "2024-03-01");
    assert_spelt(MARCH_FIRST - HOUR, BERLIN, "2024-03-01");
    assert_spelt(MARCH_FIRST, BERLIN, "2024-03-01T01:00:00+01:00");
    assert_spelt(-1, "UTC", "1969-12-31T23:59:59.999Z");
    assert_spelt(INT64_MIN, "UTC", "-9223372036854775808");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dates_are_read_as_people_type_them),
        cmocka_unit_test(a_date_with_the_year_last_is_refused_with_the_spelling_to_use),
        cmocka_unit_test(impossible_and_unfinished_dates_are_refused),
        cmocka_unit_test(only_a_date_without_an_offset_follows_the_zone),
        cmocka_unit_test(an_instant_is_spelt_as_a_day_only_at_the_zones_midnight),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
