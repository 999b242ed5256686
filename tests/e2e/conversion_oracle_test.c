// The server as the oracle for conversions and for dates read from text. With `onError`, one query settles
// every refusal.
#include "tests/support/expression_oracle.h"
#include "tests/support/fixture.h"
#include "tests/support/random_values.h"

#include <math.h>

static const char *const TARGETS[] = {"bool",    "int",    "long", "double",
                                      "decimal", "string", "date", "objectId"};
static const char *const SHORTHANDS[] = {"$type",   "$isNumber",   "$toBool",    "$toInt",
                                         "$toLong", "$toDouble",   "$toDecimal", "$toString",
                                         "$toDate", "$toObjectId", "$toUUID"};

// The differences that docs/operators/types.md lists. Each fails the item, with or without `onError`.
static bool is_left_out(const char *, const char *our_message, const char *) {
    return strstr(our_message, "is not supported") ||
           strstr(our_message, "cannot tell what the server makes");
}

typedef void AppendFields(GRand *random, GString *text);

static void store(Oracle *oracle, GRand *random, int count, AppendFields *append_fields) {
    g_autoptr(GString) list = g_string_new("");
    for (int index = 0; index < count; index++) {
        append_fields(random, g_string_append(list, index > 0 ? ", {" : "{"));
        g_string_append_c(list, '}');
    }
    oracle_store(oracle, list->str);
}

// Returns how many items were compared.
typedef guint CheckSeed(Oracle *oracle, GRand *random);

static void for_each_seed(Fixture *fixture, CheckSeed *check, guint least_compared) {
    Seeds seeds = oracle_seeds();
    for (uint32_t seed = seeds.first; seed < seeds.first + seeds.count; seed++) {
        g_auto(Oracle) oracle = {.db = fixture->db, .seed = seed, .excuse = is_left_out};
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        assert_in_range(check(&oracle, random), least_compared, G_MAXUINT);
    }
}

static guint check_target(Oracle *oracle, const char *target) {
    g_autofree char *call = g_strdup_printf(
        "{'$convert': {'input': '$v', 'to': '%s', 'onError': 'refused', 'onNull': 'none'}}", target);
    return oracle_check_expression(oracle, call);
}

static guint check_targets(Oracle *oracle) {
    guint compared = 0;
    for (size_t index = 0; index < G_N_ELEMENTS(TARGETS); index++) {
        // A dated server refuses `+-1` and the text of a subnormal double.
        if (!g_str_equal(TARGETS[index], "double") || !oracle_is_dated(oracle)) {
            compared += check_target(oracle, TARGETS[index]);
        }
    }
    return compared;
}

static void append_any_value(GRand *random, GString *text) {
    static const char *const EDGES[] = {
        "2147483647.5",
        "-2147483648.5",
        "2147483646.9",
        "-0.9",
        "999999999999999.9",
        "{'$numberDecimal': '2147483647.9'}",
        "{'$numberDecimal': '-9223372036854775808.9'}",
        "{'$numberDecimal': '1E-310'}",
        "'65ed5a700102030405060A0f'",
        "'65ed5a700102030405060a0g'",
        "'3b241101-e2bb-4255-8CAF-4136c566a962'",
        "'3b241101e2bb-4255-8caf-4136c566a962-'",
        "{'$uuid': '3b241101-e2bb-4255-8caf-4136c566a962'}",
        "{'$binary': {'base64': '+/8=', 'subType': '80'}}",
        "{'$binary': {'base64': '', 'subType': '00'}}",
        "{'$oid': 'f5ed5a700102030405060708'}",
        "{'$date': {'$numberLong': '253402300800000'}}",
        "'2024-03-01T09:30:00Z'",
        "'12'",
        "'false'",
    };
    static const char *const TYPES[] = {"'int'",     "'string'", "'date'", "1",  "18.0",   "19",
                                        "8",         "-1",       "127",    "0",  "'null'", "'regex'",
                                        "'missing'", "null",     "'Int'",  "20", "1.5",    "true"};
    g_string_append_printf(text, "'to': %s, '%s': ", RANDOM_PICK(random, TYPES),
                           random_chance(random, 97) ? "v" : "w");
    if (random_chance(random, 30)) {
        g_string_append(text, RANDOM_PICK(random, EDGES));
    } else {
        random_value(random, text, random_chance(random, 20));
    }
}

static guint check_any_values(Oracle *oracle, GRand *random) {
    store(oracle, random, 100, append_any_value);
    guint compared = check_targets(oracle);
    // A dated server's `$toUUID`, the last of them, takes binData of any subtype.
    size_t count = G_N_ELEMENTS(SHORTHANDS) - oracle_is_dated(oracle);
    for (size_t index = 0; index < count; index++) {
        // libbson's JSON reader takes no array after `$type`.
        g_autofree char *call = g_strdup_printf(
            index == 0 || random_chance(random, 50) ? "{'%s': '$v'}" : "{'%s': ['$v']}", SHORTHANDS[index]);
        compared += oracle_check_expression(oracle, call);
    }
    return compared + oracle_check_expression(oracle, "{'$convert': {'input': '$v', 'to': '$to'}}") +
           oracle_check_expression(
               oracle, "{'$convert': {'input': '$v', 'to': '$to', 'onError': '$w', 'onNull': 0}}");
}

static void values_of_every_type_convert_as_on_the_server(Fixture *fixture) {
    for_each_seed(fixture, check_any_values, 1200);
}

static void append_digits(GRand *random, GString *text, int most) {
    bool plain = random_chance(random, 70);
    for (int left = g_rand_int_range(random, 1, most + 1); left > 0; left--) {
        g_string_append_c(text, plain ? (char)g_rand_int_range(random, '0', '9' + 1)
                                      : "0009"[g_rand_int_range(random, 0, 4)]);
    }
}

static void append_numeral(GRand *random, GString *text) {
    static const char *const SIGNS[] = {"", "", "", "-", "+"};
    static const int LENGTHS[] = {2, 2, 10, 19, 40, 130};
    static const int EXPONENTS[] = {0, 0, 15, 308, -308, -324, 6111, 6144, -6143, -6176, 100000};
    g_string_append(text, RANDOM_PICK(random, SIGNS));
    if (random_chance(random, 90)) {
        append_digits(random, text, RANDOM_PICK(random, LENGTHS));
    }
    if (random_chance(random, 50)) {
        append_digits(random, g_string_append_c(text, '.'), RANDOM_PICK(random, LENGTHS));
    }
    if (random_chance(random, 40)) {
        int exponent = RANDOM_PICK(random, EXPONENTS);
        g_string_append_printf(text, random_chance(random, 50) ? "e%d" : "E%+05d",
                               exponent + g_rand_int_range(random, -9, 9));
    }
}

// Now and then, puts in or takes out a character somewhere after `start`.
static void damage(GRand *random, GString *text, size_t start, const char *signs) {
    while (random_chance(random, 15) && text->len > start) {
        int place = g_rand_int_range(random, (int)start, (int)text->len + 1);
        if (random_chance(random, 60) || place == (int)text->len) {
            g_string_insert_c(text, place, signs[g_rand_int_range(random, 0, (int)strlen(signs))]);
        } else {
            g_string_erase(text, place, 1);
        }
    }
}

static void append_number(GRand *random, GString *text) {
    static const char *const ODDITIES[] = {"inf",
                                           "-Infinity",
                                           "NaN",
                                           "-nan",
                                           "nan(1)",
                                           "snan",
                                           "0x1F",
                                           "-0x1p3",
                                           "1.",
                                           "+-1",
                                           "9223372036854775807",
                                           "-9223372036854775809",
                                           "2147483648"};
    if (random_chance(random, 35)) {
        double real = random_chance(random, 50)
                          ? ldexp(g_rand_double(random), g_rand_int_range(random, -30, 70))
                          : g_rand_int(random) / pow(10, g_rand_int_range(random, -9, 16));
        g_string_append_printf(text, "'v': %.17e", random_chance(random, 50) ? real : -real);
        return;
    }
    size_t start = g_string_append(text, "'v': '")->len;
    if (random_chance(random, 10)) {
        g_string_append(text, RANDOM_PICK(random, ODDITIES));
    } else {
        append_numeral(random, text);
    }
    damage(random, text, start, " .e+-0x,");
    g_string_append_c(text, '\'');
}

static guint check_numbers(Oracle *oracle, GRand *random) {
    store(oracle, random, 250, append_number);
    return check_targets(oracle) +
           oracle_check_expression(
               oracle, "{'$toString': {'$convert': {'input': '$v', 'to': 'decimal', 'onError': 0}}}");
}

static void numbers_are_read_and_spelled_as_on_the_server(Fixture *fixture) {
    for_each_seed(fixture, check_numbers, 1800);
}

// Only here can the shortest digits lie on one side of a double and the nearest on the other.
static void every_power_of_two_is_spelled_as_on_the_server(Fixture *fixture) {
    g_autoptr(GString) list = g_string_new("{}");
    for (int exponent = -1074; exponent <= 1023; exponent++) {
        g_string_append_printf(list, ", {'v': {'$numberDouble': '%.17e'}}", ldexp(1, exponent));
    }
    g_auto(Oracle) oracle = {.db = fixture->db};
    oracle_store(&oracle, list->str);
    assert_int_equal(oracle_check_expression(&oracle, "[{'$toString': '$v'}, {'$toDecimal': '$v'}]"),
                     oracle.items->len);
}

static void append_part(GRand *random, GString *text, int digits, int limit) {
    int number = g_rand_int_range(random, 0, random_chance(random, 6) ? (int)pow(10, digits) : limit + 1);
    g_string_append_printf(text, "%0*d", random_chance(random, 4) ? 1 : digits, number);
}

static void append_specified(GRand *random, GString *text, char letter) {
    static const char *const MONTHS[] = {"Jan", "february", "SEPT", "Sep", "May", "xii", "IV", "Marc"};
    static const char *const ZONES[] = {"Z",       "z",      " UTC", "gmt",    "+09", "-0330", "+05:45",
                                        " -00:30", "+24:00", "+9",   "+25:00", "EST", "GMT+1", "+09:00:01"};
    static const int RANGES[UINT8_MAX + 1][2] = {['Y'] = {4, 2100}, ['G'] = {4, 2100}, ['m'] = {2, 12},
                                                 ['d'] = {2, 31},   ['H'] = {2, 24},   ['M'] = {2, 60},
                                                 ['S'] = {2, 60},   ['L'] = {3, 999},  ['j'] = {3, 366},
                                                 ['V'] = {2, 53},   ['u'] = {1, 7}};
    if (RANGES[(uint8_t)letter][0] > 0) {
        append_part(random, text, RANGES[(uint8_t)letter][0], RANGES[(uint8_t)letter][1]);
    } else if (letter == 'f') {
        append_digits(random, text, 19);
    } else if (letter == 'Z') {
        g_string_append_printf(text, "%+d", g_rand_int_range(random, -900, 900));
    } else if (letter == '%') {
        g_string_append_c(text, '%');
    } else {
        g_string_append(text, letter == 'z' ? RANDOM_PICK(random, ZONES) : RANDOM_PICK(random, MONTHS));
    }
}

// Text that mostly follows `format`, in which `%f` stands for a fraction of any length.
static void append_dated(GRand *random, GString *text, const char *format) {
    static const char *const ZONES[] = {"UTC", "UTC", "UTC", "+00", "GMT", "-03:30", "America/New_York"};
    size_t start = g_string_append(text, "'v': '")->len;
    for (const char *rest = format; *rest; rest++) {
        if (*rest == '%') {
            append_specified(random, text, *++rest);
        } else {
            g_string_append_c(text, *rest);
        }
    }
    damage(random, text, start, " -:.T0129+Zx/");
    g_string_append_printf(text, "', 'format': '%s', 'zone': '%s'", format, RANDOM_PICK(random, ZONES));
}

static void append_iso_text(GRand *random, GString *text) {
    static const char *const DATES[] = {"%Y-%m-%d",  "%Y-%m-%d", "%Y-%m-%d", "%Y-%m-%d",
                                        " %Y-%m-%d", "%Y%m%d",   "%Y-%m"};
    static const char *const TIMES[] = {
        "",          "T%H",          "t%H:%M",       " %H:%M",       "T%H:%M:%S",
        " %H:%M:%S", "T%H:%M:%S.%L", "T%H:%M:%S.%f", " %H:%M:%S.%f", "T%H%M%S"};
    const char *date = RANDOM_PICK(random, DATES);
    const char *time = RANDOM_PICK(random, TIMES);
    g_autofree char *format = g_strconcat(date, time, random_chance(random, 50) ? "%z" : "", nullptr);
    append_dated(random, text, format);
}

static void append_formatted_text(GRand *random, GString *text) {
    static const char *const DATES[] = {"%Y-%m-%d", "%d/%m/%Y",    "%Y%m%d",    "%b %d, %Y", "%d%B%Y",
                                        "%Y.%j",    "%j %Y",       "%G-W%V-%u", "%G%V",      "%G",
                                        "%Y-%m",    "%Y-%m-%d %u", "%G %d",     "%Y%%%m%%%d"};
    static const char *const TIMES[] = {"", "", " %H", "T%H:%M", " %H%M%S", " %H:%M:%S.%L", " %L", " %S"};
    static const char *const ZONES[] = {"", "", "", "%z", " %z", "%Z"};
    const char *date = RANDOM_PICK(random, DATES);
    const char *time = RANDOM_PICK(random, TIMES);
    const char *zone = RANDOM_PICK(random, ZONES);
    g_autofree char *format = random_chance(random, 80) ? g_strconcat(date, time, zone, nullptr)
                                                        : g_strconcat(time, zone, " ", date, nullptr);
    append_dated(random, text, format);
}

static guint check_dates(Oracle *oracle, GRand *random) {
    store(oracle, random, 400, append_iso_text);
    guint compared = oracle_check_expression(
        oracle, "{'$dateFromString': {'dateString': '$v', 'timezone': '$zone', 'onError': 'refused'}}");
    store(oracle, random, 400, append_formatted_text);
    return compared + oracle_check_expression(oracle,
                                              "{'$dateFromString': {'dateString': '$v', 'format': '$format',"
                                              " 'timezone': '$zone', 'onError': 'refused'}}");
}

static void dates_are_read_as_on_the_server(Fixture *fixture) {
    for_each_seed(fixture, check_dates, 450);
}

static void on_error_covers_only_text_that_is_surely_no_date(Fixture *fixture) {
    g_auto(Oracle) oracle = {.db = fixture->db};
    oracle_store(&oracle, "{'v': ''}, {'v': 'n/a'}, {'v': '2024-13-45'}, {'v': '0000-00-00'}, {'v': '2024'},"
                          " {'v': '2023-02-29T09:30:00Z'}, {'v': '2024-03-01 25:00'}, {'v': 'today'}");
    assert_int_equal(check_target(&oracle, "date"), oracle.items->len);
    oracle.excuse = is_left_out;
    oracle_store(&oracle, "{'v': '1 March 2024'}, {'v': '03/01/2024'}, {'v': '2024-03-01 09:30 EST'}");
    assert_int_equal(check_target(&oracle, "date"), 0);
    assert_int_equal(
        oracle_check_expression(&oracle, "{'$dateFromString': {'dateString': '$v', 'onError': 0}}"), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        END_TO_END(values_of_every_type_convert_as_on_the_server),
        END_TO_END(numbers_are_read_and_spelled_as_on_the_server),
        END_TO_END(every_power_of_two_is_spelled_as_on_the_server),
        END_TO_END(dates_are_read_as_on_the_server),
        END_TO_END(on_error_covers_only_text_that_is_surely_no_date),
    };
    return RUN_END_TO_END(tests);
}
