// The server as the oracle for date operators. TEST_ORACLE_SEED picks other random cases.
#include "shared/pipeline/pipeline.h"
#include "shared/value/zone.h"
#include "tests/support/driver.h"
#include "tests/support/fixture.h"
#include "tests/support/random_values.h"

#include <inttypes.h>

constexpr int64_t HOUR = 3'600'000;
constexpr int64_t YEAR = 8766 * HOUR;
constexpr int ITEMS = 60;
constexpr int FAILURES_CHECKED = 3; // for each expression, since each takes a query of its own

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
static const Argument *const ARGUMENTS[] = {&TIMEZONE, &UNIT, &BIN_SIZE, &START_OF_WEEK, &FORMAT, &ON_NULL};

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

static GRand *seeded_random(void) {
    const char *seed = g_getenv("TEST_ORACLE_SEED");
    return g_rand_new_with_seed(seed ? (uint32_t)g_ascii_strtoull(seed, nullptr, 10) : 1);
}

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

// Replaces the collection's items, and returns them as an array.
static bson_t *store_items(Fixture *fixture, const char *list) {
    db_do(fixture->db, "{'delete': 'items', 'deletes': [{'q': {}, 'limit': 0}]}");
    db_insert(fixture->db, "items", "%s", list);
    return json("[%s]", list);
}

static bool keep(void *results, Value result, Error *) {
    g_ptr_array_add(results, value_to_bson(result));
    return true;
}

static void assert_server_fails(Fixture *fixture, const char *stage, Value item, const Error *ours) {
    g_autofree char *stages = g_strdup_printf("{'$match': {'_id': %" PRId64 "}}, %s",
                                              value_integer(value_field(item, "_id")), stage);
    g_autoptr(mongoc_cursor_t) cursor = db_aggregate(fixture->db, "items", stages);
    const bson_t *result;
    if (mongoc_cursor_next(cursor, &result) || !mongoc_cursor_error(cursor, nullptr)) {
        fail_msg("%s\n  item %s\n  only we fail: %s", stage, value_json(item), ours->message);
    }
}

// Returns how many items gave the server's bytes. The others fail on both sides.
static guint check_projection(Fixture *fixture, const bson_t *items, const char *fields) {
    g_autofree char *stage = g_strdup_printf("{'$set': {%s}}", fields);
    g_autoptr(bson_t) definition = json("{'process': [%s]}", stage);
    Error error = {};
    g_autoptr(Pipeline) pipeline = pipeline_new(value_field(value_of_bson(definition), "process"), &error);
    if (!pipeline && strstr(stage, "$dateTrunc") && strstr(stage, ": null")) {
        return 0; // a constant null may keep the server from seeing a bad constant, which we always refuse
    }
    if (!pipeline) {
        assert_server_fails(fixture, stage, value_field(value_of_bson(items), "0"), &error);
        return 0;
    }
    g_autoptr(GPtrArray) ours = g_ptr_array_new_with_free_func((GDestroyNotify)bson_destroy);
    g_autoptr(GString) stages = g_string_new("{'$match': {'_id': {'$nin': [-1");
    int failures = 0;
    FOR_EACH_FIELD (item, value_of_bson(items)) {
        if (!pipeline_apply(pipeline, item.value, keep, ours, &error)) {
            assert_int_equal(error.kind, ERROR_ITEM);
            g_string_append_printf(stages, ", %s", item.name);
            if (failures++ < FAILURES_CHECKED) {
                assert_server_fails(fixture, stage, item.value, &error);
            }
        }
    }
    g_string_append_printf(stages, "]}}}, {'$sort': {'_id': 1}}, %s", stage);
    g_autoptr(mongoc_cursor_t) cursor = db_aggregate(fixture->db, "items", stages->str);
    for (guint index = 0; index < ours->len; index++) {
        const bson_t *theirs;
        bson_error_t refusal = {};
        if (!mongoc_cursor_next(cursor, &theirs)) {
            mongoc_cursor_error(cursor, &refusal);
            fail_msg("%s\n  only the server fails: %s", stage, refusal.message);
        } else if (!bson_equal(ours->pdata[index], theirs)) {
            fail_msg("%s\n  ours   %s\n  server %s", stage, value_json(value_of_bson(ours->pdata[index])),
                     value_json(value_of_bson(theirs)));
        }
    }
    return ours->len;
}

// Items in order of time, as in a job, around each change of the clocks between two instants.
static bson_t *store_transitions(Fixture *fixture, GRand *random, const char *name, int64_t from,
                                 int64_t until) {
    Zone zone;
    assert_true(zone_parse(name, &zone, &(Error){}));
    g_autoptr(GString) list = g_string_new("{'_id': 0}");
    int count = 1;
    for (int64_t second = from / 1000; second < until / 1000; second = zone_span(&zone, second).until) {
        const int64_t distances[] = {-random_between(random, 1, 30 * HOUR), -1, 0,
                                     random_between(random, 0, 2 * HOUR),
                                     random_between(random, 0, 30 * HOUR)};
        for (size_t index = 0; index < G_N_ELEMENTS(distances); index++) {
            g_string_append_printf(list, ", {'_id': %d, 'date': ", count++);
            append_date(list, (second * 1000) + distances[index]);
            g_string_append_c(list, '}');
        }
    }
    return store_items(fixture, list->str);
}

static void check_transitions(Fixture *fixture, GRand *random, const char *zone, int64_t from,
                              int64_t until) {
    g_autoptr(bson_t) items = store_transitions(fixture, random, zone, from, until);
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
    assert_int_equal(check_projection(fixture, items, fields->str), bson_count_keys(items));
}

static void instants_around_each_change_of_the_clocks_give_the_servers_bytes(Fixture *fixture) {
    g_autoptr(GRand) random = seeded_random();
    for (size_t index = 0; index < G_N_ELEMENTS(ZONES); index++) {
        check_transitions(fixture, random, ZONES[index], -200 * YEAR, SETTLED_UNTIL);
    }
    check_transitions(fixture, random, "Europe/Dublin", 60 * YEAR, 129 * YEAR);
    check_transitions(fixture, random, "Australia/Lord_Howe", 60 * YEAR, 129 * YEAR);
}

// The first item is a plain date, and its arguments are good, so only a bad constant can make it fail.
static bson_t *store_random_items(Fixture *fixture, GRand *random) {
    static const int64_t REACHES[] = {HOUR,       60 * YEAR,     60 * YEAR,
                                      500 * YEAR, 10'000 * YEAR, 290'000'000 * YEAR};
    g_autoptr(GString) list = g_string_new("{'_id': 0, 'date': {'$date': '2024-03-01T00:00:00Z'}");
    for (size_t index = 0; index < G_N_ELEMENTS(ARGUMENTS); index++) {
        g_string_append_printf(list, ", '%s': %s", ARGUMENTS[index]->name, ARGUMENTS[index]->good[0]);
    }
    for (int id = 1; id < ITEMS; id++) {
        g_string_append_printf(list, "}, {'_id': %d, '%s': ", id,
                               random_chance(random, 97) ? "date" : "other");
        if (random_chance(random, 25)) {
            g_string_append(list, RANDOM_PICK(random, ODD_DATES));
        } else {
            int64_t reach = RANDOM_PICK(random, REACHES);
            append_date(list, random_between(random, -reach, reach));
        }
        for (size_t index = 0; index < G_N_ELEMENTS(ARGUMENTS); index++) {
            if (random_chance(random, 97)) {
                g_string_append_printf(list, ", '%s': %s", ARGUMENTS[index]->name,
                                       random_argument(random, ARGUMENTS[index]));
            }
        }
    }
    return store_items(fixture, g_string_append_c(list, '}')->str);
}

// Each argument is left out, a constant, or the item's field of the same name.
static void append_call(GRand *random, GString *text, const char *name, const Argument *const *arguments) {
    g_string_append_printf(text, "{'%s': {'date': '$date'", name);
    for (; *arguments; arguments++) {
        const Argument *argument = *arguments;
        if (random_chance(random, argument == &UNIT ? 2 : 30)) {
            continue;
        }
        g_string_append_printf(text, ", '%s': ", argument->name);
        if (random_chance(random, 30)) {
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
    if (random_chance(random, 45)) {
        append_call(random, text, "$dateTrunc",
                    (const Argument *[]){&UNIT, &BIN_SIZE, &TIMEZONE, &START_OF_WEEK, nullptr});
    } else if (random_chance(random, 45)) {
        append_call(random, text, "$dateToString",
                    (const Argument *[]){&FORMAT, &TIMEZONE, &ON_NULL, nullptr});
    } else if (random_chance(random, 70)) {
        append_call(random, text, RANDOM_PICK(random, PARTS), (const Argument *[]){&TIMEZONE, nullptr});
    } else {
        const char *name = RANDOM_PICK(random, PARTS);
        g_string_append_printf(text, "{'%s': %s}", name, RANDOM_PICK(random, BARE));
    }
}

static void random_calls_give_the_servers_bytes_or_its_error(Fixture *fixture) {
    constexpr guint ROUNDS = 10;
    constexpr guint CALLS = 80;
    g_autoptr(GRand) random = seeded_random();
    guint compared = 0;
    for (guint round = 0; round < ROUNDS; round++) {
        g_autoptr(bson_t) items = store_random_items(fixture, random);
        for (guint call = 0; call < CALLS; call++) {
            g_autoptr(GString) field = g_string_new("'result': ");
            append_expression(random, field);
            compared += check_projection(fixture, items, field->str);
        }
    }
    assert_true(compared > ROUNDS * CALLS * ITEMS / 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        END_TO_END(instants_around_each_change_of_the_clocks_give_the_servers_bytes),
        END_TO_END(random_calls_give_the_servers_bytes_or_its_error),
    };
    return RUN_END_TO_END(tests);
}
