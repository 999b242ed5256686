// The server as the oracle for date operators.
#include "shared/pipeline/pipeline.h"
#include "shared/value/zone.h"
#include "tests/support/expression_oracle.h"
#include "tests/support/fixture.h"
#include "tests/support/random_values.h"

#include <inttypes.h>

constexpr int64_t HOUR = 3'600'000;
constexpr int64_t YEAR = 8766 * HOUR;
constexpr int ITEMS = 60;

// Their past is the same in tzdata 2024a and 2025b.
static const char *const ZONES[] = {
    "America/New_York", "America/Sao_Paulo",    "America/Havana",     "America/St_Johns",
    "America/Santiago", "America/Scoresbysund", "Europe/London",      "Europe/Dublin",
    "Europe/Berlin",    "Europe/Moscow",        "Africa/Cairo",       "Africa/Casablanca",
    "Africa/Monrovia",  "Asia/Seoul",           "Asia/Kathmandu",     "Asia/Beirut",
    "Asia/Amman",       "Australia/Lord_Howe",  "Australia/Adelaide", "Pacific/Apia",
    "Pacific/Chatham",  "Pacific/Kiritimati",   "Antarctica/Troll",   "US/Alaska",
};
// 2024. Later rules are more likely to differ between versions of tzdata.
constexpr int64_t SETTLED_UNTIL = 1'704'067'200'000;

static const char *const PARTS[] = {"$year",        "$month",       "$dayOfMonth",  "$hour",      "$minute",
                                    "$second",      "$millisecond", "$dayOfYear",   "$dayOfWeek", "$week",
                                    "$isoWeekYear", "$isoWeek",     "$isoDayOfWeek"};

// The values that an argument may take, in JSON.
typedef struct {
    const char *name;
    const char *const *good;
    const char *const *bad;
} Argument;

#define VALUES(...)                                                                                          \
    (const char *const[]) {                                                                                  \
        __VA_ARGS__, nullptr                                                                                 \
    }

static const Argument TIMEZONE = {
    "timezone",
    VALUES("'UTC'", "'GMT'", "'Etc/GMT+5'", "'+09'", "'-0330'", "'+05:45'", "'-00:00'", "'-00:30'",
           "'+99:99'", "'Asia/Seoul'", "'America/New_York'", "'Australia/Lord_Howe'", "'Europe/Dublin'"),
    VALUES("'utc'", "'+9'", "'+09:0'", "'09:00'", "'UTC\\u0000'", "'KST-9'", "''", "9"),
};
static const Argument UNIT = {
    "unit",
    VALUES("'year'", "'quarter'", "'month'", "'week'", "'day'", "'hour'", "'minute'", "'second'",
           "'millisecond'"),
    VALUES("'Day'", "'days'", "1"),
};
static const Argument BIN_SIZE = {
    "binSize",
    VALUES("1", "2", "3", "7", "25", "1000", "5.0", "{'$numberDecimal': '6.00'}", "100000000", "100000000000",
           "100000000001", "9223372036854775807"),
    VALUES("0", "-1", "1.5", "1e19", "true", "'1'", "{'$numberDecimal': '2.1'}", "{'$numberDecimal': 'NaN'}",
           "{'$numberDecimal': '1E+30'}"),
};
static const Argument START_OF_WEEK = {
    "startOfWeek",
    VALUES("'sunday'", "'Monday'", "'TUE'", "'wed'", "'thursday'", "'fri'", "'Saturday'"),
    VALUES("'mo'", "'mond'", "''", "1"),
};
static const Argument FORMAT = {
    "format",
    VALUES("'%Y-%m-%d'", "'%G-W%V-%u'", "'%H:%M:%S.%L %z %Z'", "'%j %U %w %b %B'", "'%%d%%%d'",
           "'é\\u0000%m'", "''"),
    VALUES("'%'", "'%d%%%'", "'%y'", "'%é'", "'%\\u0000'", "1"),
};
static const Argument ON_NULL = {"onNull", VALUES("'none'", "0"), VALUES("[]")};
static const char *const NOT_WHOLE[] = {"1.5", "1e19", "true", "'1'", "{'$numberDecimal': '2.1'}", nullptr};
static const Argument AMOUNT = {
    "amount",
    VALUES("1", "-1", "0", "2", "11", "-13", "48", "365.0", "{'$numberDecimal': '-6.00'}", "100000",
           "-200000000", "100000000000", "9223372036854775807", "-9223372036854775808"),
    NOT_WHOLE,
};
static const Argument ISO8601 = {"iso8601", VALUES("true", "false"), VALUES("1", "'true'")};

static const char *const YEARS[] = {"2024", "1", "9999", "1969", "2021.0", "1900", nullptr};
static const char *const NOT_YEARS[] = {"0", "10000", "1.5", "'2024'", nullptr};
static const char *const SMALL[] = {"1",  "0",  "-1", "2",     "3.0",    "12",
                                    "31", "53", "60", "32767", "-32768", nullptr};
static const char *const NOT_SMALL[] = {"32768", "-32769", "0.5", "'1'", nullptr};
static const char *const LARGE[] = {
    "1", "0", "-1", "999", "86400", "-4000000000", "9007199254740992", "-9300000000000000", nullptr};
static const Argument YEAR_PART = {"year", YEARS, NOT_YEARS};
static const Argument MONTH = {"month", SMALL, NOT_SMALL};
static const Argument DAY = {"day", SMALL, NOT_SMALL};
static const Argument ISO_YEAR = {"isoWeekYear", YEARS, NOT_YEARS};
static const Argument ISO_WEEK = {"isoWeek", SMALL, NOT_SMALL};
static const Argument ISO_DAY = {"isoDayOfWeek", SMALL, NOT_SMALL};
static const Argument HOUR_PART = {"hour", SMALL, NOT_SMALL};
static const Argument MINUTE = {"minute", SMALL, NOT_SMALL};
static const Argument SECOND = {"second", LARGE, NOT_WHOLE};
static const Argument MILLISECOND = {"millisecond", LARGE, NOT_WHOLE};

static const Argument DATE_STRING = {
    "dateString",
    VALUES("'2024-03-01'", "'2024-11-03T01:30'", "'2024-03-01T09:30+09:00'", "'2024-02-30'", "'n/a'"),
    VALUES("1", "{'$date': '2024-03-01T00:00:00Z'}"),
};
static const Argument ON_ERROR = {"onError", VALUES("'bad'", "0"), VALUES("[]")};

static const Argument *const ARGUMENTS[] = {&TIMEZONE, &UNIT,     &BIN_SIZE,    &START_OF_WEEK, &FORMAT,
                                            &ON_NULL,  &AMOUNT,   &ISO8601,     &YEAR_PART,     &MONTH,
                                            &DAY,      &ISO_YEAR, &ISO_WEEK,    &ISO_DAY,       &HOUR_PART,
                                            &MINUTE,   &SECOND,   &MILLISECOND, &DATE_STRING,   &ON_ERROR};

// An operator, the arguments that it always gets, and those that are drawn at random.
typedef struct {
    const char *name;
    const char *dates;
    const Argument *arguments[10];
} Signature;

static const Signature SIGNATURES[] = {
    {"$dateTrunc", "'date': '$date'", {&UNIT, &BIN_SIZE, &TIMEZONE, &START_OF_WEEK}},
    {"$dateToString", "'date': '$date'", {&FORMAT, &TIMEZONE, &ON_NULL}},
    {"$dateAdd", "'startDate': '$date'", {&UNIT, &AMOUNT, &TIMEZONE}},
    {"$dateSubtract", "'startDate': '$date'", {&UNIT, &AMOUNT, &TIMEZONE}},
    {"$dateDiff", "'startDate': '$date', 'endDate': '$end'", {&UNIT, &TIMEZONE, &START_OF_WEEK}},
    {"$dateToParts", "'date': '$date'", {&TIMEZONE, &ISO8601}},
    {"$dateFromParts", "", {&YEAR_PART, &MONTH, &DAY, &HOUR_PART, &MINUTE, &SECOND, &MILLISECOND, &TIMEZONE}},
    {"$dateFromParts", "", {&ISO_YEAR, &ISO_WEEK, &ISO_DAY, &HOUR_PART, &MILLISECOND, &TIMEZONE}},
    {"$dateFromString", "", {&DATE_STRING, &FORMAT, &TIMEZONE, &ON_NULL, &ON_ERROR}},
};

static const char *const ODD_DATES[] = {
    "{'$timestamp': {'t': 1710054000, 'i': 7}}",
    "{'$timestamp': {'t': 4294967295, 'i': 0}}",
    "{'$oid': '65ed5a700102030405060708'}",
    "{'$oid': 'f5ed5a700102030405060708'}",
    "{'$date': {'$numberLong': '9223372036854775807'}}",
    "{'$date': {'$numberLong': '-9223372036854775808'}}",
    "{'$date': {'$numberLong': '-62167219200001'}}",
    "{'$date': {'$numberLong': '253402300800000'}}",
    "{'$date': {'$numberLong': '946684800000'}}",
    "{'$undefined': true}",
    "null",
    "'2024-03-01'",
    "1710054000000",
    "[{'$date': '2024-03-01T00:00:00Z'}]",
};

static int64_t random_between(GRand *random, int64_t low, int64_t high) {
    return (int64_t)g_rand_double_range(random, (double)low, (double)high);
}

static const char *random_argument(GRand *random, const Argument *argument) {
    if (random_chance(random, 4)) {
        return "null";
    }
    const char *const *values = random_chance(random, 6) ? argument->bad : argument->good;
    return values[g_rand_int_range(random, 0, (int)g_strv_length((char **)values))];
}

static void append_date(GString *text, int64_t milliseconds) {
    g_string_append_printf(text, "{'$date': {'$numberLong': '%" PRId64 "'}}", milliseconds);
}

// A null argument may keep the server from seeing a bad constant, which we always refuse.
static bool hides_bad_argument(const char *stages, const char *our_message, const char *) {
    if (strstr(our_message, "$dateFromString: `format`: a `%` has no specifier")) {
        return true; // the server takes a NUL for one, and then finds that no text matches
    }
    g_autoptr(bson_t) definition = json("[%s]", stages);
    Value process = value_of_bson(definition);
    process.type = BSON_TYPE_ARRAY;
    g_autoptr(Pipeline) pipeline = pipeline_new(process, &(Error){});
    return !pipeline && strstr(stages, ": null");
}

static guint check_projection(Oracle *oracle, const char *fields) {
    g_autofree char *stage = g_strdup_printf("{'$set': {%s}}", fields);
    return oracle_check_pipeline(oracle, stage);
}

// Items in order of time, as in a job, around each change of the clocks between two instants.
static void store_transitions(Oracle *oracle, GRand *random, const char *name, int64_t from, int64_t until) {
    Zone zone;
    assert_true(zone_parse(name, &zone, &(Error){}));
    g_autoptr(GString) list = g_string_new("{}");
    for (int64_t second = from / 1000; second < until / 1000; second = zone_span(&zone, second).until) {
        const int64_t distances[] = {-random_between(random, 1, 30 * HOUR), -1, 0,
                                     random_between(random, 0, 2 * HOUR),
                                     random_between(random, 0, 30 * HOUR)};
        for (size_t index = 0; index < G_N_ELEMENTS(distances); index++) {
            g_string_append(list, ", {'date': ");
            append_date(list, (second * 1000) + distances[index]);
            g_string_append_c(list, '}');
        }
    }
    oracle_store(oracle, list->str);
}

// Each of these often ends in the hours that the clocks skip or repeat.
static void append_arithmetic(GRand *random, GString *fields, const char *zone) {
    static const char *const UNITS[] = {"day", "week", "month", "year", "hour", "minute", "second"};
    const char *unit = UNITS[g_rand_int_range(random, 0, 4)];
    int amount = g_rand_int_range(random, -7, 8);
    g_string_append_printf(
        fields,
        ", 'back': {'$dateSubtract': {'unit': '%s', 'amount': %d, 'timezone': '%s', 'startDate':"
        " {'$dateAdd': {'startDate': '$date', 'unit': '%s', 'amount': %d, 'timezone': '%s'}}}}",
        unit, amount, zone, unit, amount, zone);
    g_string_append_printf(
        fields,
        ", 'apart': {'$dateDiff': {'startDate': {'$date': '1990-07-01T00:20:00Z'}, 'endDate': '$date',"
        " 'unit': '%s', 'timezone': '%s'}}",
        RANDOM_PICK(random, UNITS), zone);
    g_string_append_printf(
        fields,
        ", 'read': {'$dateFromString': {'timezone': '%s', 'dateString': {'$dateToString': {'timezone': '%s',"
        " 'date': '$date', 'format': '%%Y-%%m-%%dT%%H:%02d'}}}}",
        zone, zone, g_rand_int_range(random, 0, 60));
    g_string_append_printf(
        fields,
        ", 'built': {'$dateFromParts': {'year': {'$year': '$date'}, 'day': {'$dayOfYear': '$date'},"
        " 'hour': %d, 'millisecond': %d, 'timezone': '%s'}}",
        g_rand_int_range(random, 0, 3), g_rand_int_range(random, -HOUR, HOUR), zone);
}

static void check_transitions(Oracle *oracle, GRand *random, const char *zone, int64_t from, int64_t until) {
    store_transitions(oracle, random, zone, from, until);
    g_autoptr(GString) fields = g_string_new("");
    g_string_printf(fields,
                    "'text': {'$dateToString': {'date': '$date', 'timezone': '%s',"
                    " 'format': '%%Y-%%m-%%d %%H:%%M:%%S.%%L %%z %%Z'}}",
                    zone);
    for (const char *const *unit = UNIT.good; *unit; unit++) {
        g_string_append_printf(fields,
                               ", %s: {'$dateTrunc': {'date': '$date', 'unit': %s, 'timezone': '%s'}}", *unit,
                               *unit, zone);
    }
    if (!oracle_is_dated(oracle)) {
        append_arithmetic(random, fields, zone);
    }
    assert_int_equal(check_projection(oracle, fields->str), oracle->items->len);
}

static void instants_around_each_change_of_the_clocks_give_the_servers_bytes(Fixture *fixture) {
    g_auto(Oracle) oracle = {.db = fixture->db, .seed = oracle_seeds().first};
    g_autoptr(GRand) random = g_rand_new_with_seed(oracle.seed);
    for (size_t index = 0; index < G_N_ELEMENTS(ZONES); index++) {
        check_transitions(&oracle, random, ZONES[index], -200 * YEAR, SETTLED_UNTIL);
    }
    check_transitions(&oracle, random, "Europe/Dublin", 60 * YEAR, 129 * YEAR);
    check_transitions(&oracle, random, "Australia/Lord_Howe", 60 * YEAR, 129 * YEAR);
}

// A dated server loses a second when it adds to an instant that is before 1970 and not on a whole second.
static void append_random_date(GRand *random, GString *text, const char *name, bool dated) {
    static const int64_t REACHES[] = {HOUR,       60 * YEAR,     60 * YEAR,
                                      500 * YEAR, 10'000 * YEAR, 290'000'000 * YEAR};
    g_string_append_printf(text, "'%s%s': ", random_chance(random, 97) ? "" : "not_", name);
    const char *odd = RANDOM_PICK(random, ODD_DATES);
    if (random_chance(random, 20) && !(dated && strstr(odd, "'-"))) {
        g_string_append(text, odd);
    } else {
        int64_t reach = RANDOM_PICK(random, REACHES);
        int64_t instant = random_between(random, -reach, reach);
        append_date(text, dated && instant < 0 ? instant / 1000 * 1000 : instant);
    }
}

// The first item has plain dates and good arguments, so only a bad constant can make it fail.
static void store_random_items(Oracle *oracle, GRand *random) {
    g_autoptr(GString) list =
        g_string_new("{'date': {'$date': '2024-03-01T00:00:00Z'}, 'end': {'$date': '2024-01-31T00:00:00Z'}");
    for (size_t index = 0; index < G_N_ELEMENTS(ARGUMENTS); index++) {
        g_string_append_printf(list, ", '%s': %s", ARGUMENTS[index]->name, ARGUMENTS[index]->good[0]);
    }
    bool dated = oracle_is_dated(oracle);
    for (int id = 1; id < ITEMS; id++) {
        append_random_date(random, g_string_append(list, "}, {"), "date", dated);
        append_random_date(random, g_string_append(list, ", "), "end", dated);
        for (size_t index = 0; index < G_N_ELEMENTS(ARGUMENTS); index++) {
            if (random_chance(random, 97)) {
                g_string_append_printf(list, ", '%s': %s", ARGUMENTS[index]->name,
                                       random_argument(random, ARGUMENTS[index]));
            }
        }
    }
    oracle_store(oracle, g_string_append_c(list, '}')->str);
}

// Each argument is left out, a constant, or the item's field of the same name.
static void append_call(GRand *random, GString *text, const Signature *signature) {
    g_string_append_printf(text, "{'%s': {%s", signature->name, signature->dates);
    for (size_t index = 0; signature->arguments[index]; index++) {
        const Argument *argument = signature->arguments[index];
        if (random_chance(random, index == 0 || argument == &AMOUNT ? 4 : 30)) {
            continue;
        }
        g_string_append_printf(text, "%s'%s': ", g_str_has_suffix(text->str, "{") ? "" : ", ",
                               argument->name);
        if (random_chance(random, 45)) {
            g_string_append_printf(text, "'$%s'", argument->name);
        } else {
            g_string_append_printf(text, random_chance(random, 20) ? "{'$literal': %s}" : "%s",
                                   random_argument(random, argument));
        }
    }
    g_string_append(text, "}}");
}

static void append_expression(GRand *random, GString *text) {
    static const char *const BARE[] = {
        "'$date'", "['$date']",          "{'$dateTrunc': {'date': '$date', 'unit': '$unit'}}",
        "[]",      "['$date', '$date']", "[{'date': '$date'}]",
        "{}"};
    if (random_chance(random, 85)) {
        append_call(random, text, &RANDOM_PICK(random, SIGNATURES));
    } else if (random_chance(random, 70)) {
        append_call(random, text, &(Signature){RANDOM_PICK(random, PARTS), "'date': '$date'", {&TIMEZONE}});
    } else {
        const char *name = RANDOM_PICK(random, PARTS);
        g_string_append_printf(text, "{'%s': %s}", name, RANDOM_PICK(random, BARE));
    }
}

static void random_calls_give_the_servers_bytes_or_its_error(Fixture *fixture) {
    constexpr guint CALLS = 60;
    Seeds seeds = oracle_seeds();
    guint compared = 0;
    for (uint32_t seed = seeds.first; seed < seeds.first + seeds.count; seed++) {
        g_auto(Oracle) oracle = {.db = fixture->db, .seed = seed, .excuse = hides_bad_argument};
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        store_random_items(&oracle, random);
        for (guint call = 0; call < CALLS; call++) {
            g_autoptr(GString) field = g_string_new("'result': ");
            append_expression(random, field);
            compared += check_projection(&oracle, field->str);
        }
    }
    assert_true(compared > seeds.count * CALLS * ITEMS / 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        END_TO_END(instants_around_each_change_of_the_clocks_give_the_servers_bytes),
        END_TO_END(random_calls_give_the_servers_bytes_or_its_error),
    };
    return RUN_END_TO_END(tests);
}
