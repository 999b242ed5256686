// The server as the oracle for `$match` and the string operators.
#include "tests/support/database.h"
#include "tests/support/expression_oracle.h"
#include "tests/support/fixture.h"
#include "tests/support/random_queries.h"

constexpr int ITEMS = 40;
constexpr int QUERIES_PER_SEED = 120;
constexpr int CALLS_PER_SEED = 60;

// The server spells a query out again to optimize it, and cannot read some nested `$elemMatch` back.
static bool misreads_its_own_query(const char *stages, const char *, const char *server_message) {
    return strstr(stages, "$elemMatch") && strstr(server_message, "Failed to optimize") &&
           strstr(server_message, "unknown top level operator");
}

// The server notices a bad constant part only next to another constant, or when an item gets that far.
static bool hides_bad_part(const char *, const char *our_message, const char *) {
    return strstr(our_message, "`$concat` joins strings, not a constant") != nullptr;
}

static void random_queries_match_the_servers_items_or_are_refused(Fixture *fixture) {
    Seeds seeds = oracle_seeds();
    uint32_t accepted = 0;
    for (uint32_t seed = seeds.first; seed < seeds.first + seeds.count; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_auto(Oracle) oracle = {.db = fixture->db, .seed = seed, .excuse = misreads_its_own_query};
        g_autoptr(GString) text = g_string_new("");
        for (int item = 0; item < ITEMS; item++) {
            random_queried_item(random, g_string_append(text, item > 0 ? ", " : ""));
        }
        oracle_store(&oracle, text->str);
        for (int round = 0; round < QUERIES_PER_SEED; round++) {
            random_query(random, g_string_assign(text, "{'$match': "), 2);
            accepted += oracle_check_pipeline(&oracle, g_string_append_c(text, '}')->str) > 0;
        }
    }
    assert_in_range(accepted, seeds.count * QUERIES_PER_SEED / 2, (seeds.count * QUERIES_PER_SEED) - 1);
}

// `regexes` says whether the server takes one in `$split` and the replacing operators, as 8.0 does not.
typedef struct {
    GRand *random;
    bool regexes;
} Dice;

static void append_string(GRand *random, GString *text, int most) {
    static const char *const PIECES[] = {"a", "a",  "b",  "A",       "B",       " ",       "_",       "é",
                                         "É", "한", "😀", "\\u0000", "\\u2003", "\\u00a0", "\\u3000", "\\n"};
    g_string_append_c(text, '\'');
    for (int left = g_rand_int_range(random, 0, most + 1); left > 0; left--) {
        g_string_append(text, random_chance(random, 40) ? PIECES[g_rand_int_range(random, 0, 3)]
                                                        : RANDOM_PICK(random, PIECES));
    }
    g_string_append_c(text, '\'');
}

// The kinds are also the items' fields: s a text, t a short one, i and j indexes, r a pattern, o its options,
// and f what to find.
static void append_value(Dice dice, GString *text, char kind) {
    static const char *const INDEXES[] = {"0",
                                          "0",
                                          "1",
                                          "2",
                                          "3",
                                          "5",
                                          "30",
                                          "-1",
                                          "2.0",
                                          "1.5",
                                          "-0.5",
                                          "{'$numberLong': '2'}",
                                          "{'$numberDecimal': '2.5'}"};
    static const char *const OPTIONS[] = {"''",  "''",   "'i'", "'m'",      "'sx'",
                                          "'u'", "null", "'g'", "'\\u0000'"};
    GRand *random = dice.random;
    if (random_chance(random, 10)) {
        size_t start = text->len;
        do { // the server spells a timestamp in its local time
            random_value(random, g_string_truncate(text, start), random_chance(random, 10));
        } while (strstr(text->str + start, "$timestamp") || strstr(text->str + start, "$regular"));
    } else if (kind == 'i' || kind == 'j') {
        g_string_append(text, RANDOM_PICK(random, INDEXES));
    } else if (kind == 'o') {
        g_string_append(text, RANDOM_PICK(random, OPTIONS));
    } else if (kind == 'r' && random_chance(random, 60)) {
        g_string_append_printf(text, "'%s'", random_pattern(random));
    } else if (kind == 'r' || (kind == 'f' && dice.regexes && random_chance(random, 50))) {
        random_regex(random, text, 0);
    } else {
        append_string(random, text, kind == 's' ? 10 : 2);
    }
}

static void append_item(Dice dice, GString *text) {
    g_string_append(text, "{'item': true");
    for (const char *kind = "stijrof"; *kind; kind++) {
        if (random_chance(dice.random, 95)) {
            g_string_append_printf(text, ", '%c': ", *kind);
            append_value(dice, text, *kind);
        }
    }
    g_string_append_c(text, '}');
}

// `%` and a kind stand for an argument. The calls that give a string come first.
constexpr int STRING_CALLS = 12;
static const char *const CALLS[] = {
    "{'$concat': [%s, %t, %s]}",
    "{'$toLower': %s}",
    "{'$toUpper': [%s]}",
    "{'$substr': [%s, %i, %j]}",
    "{'$substrBytes': [%s, %i, %j]}",
    "{'$substrCP': [%s, %i, %j]}",
    "{'$trim': {'input': %s}}",
    "{'$trim': {'chars': %t, 'input': %s}}",
    "{'$ltrim': {'input': %s, 'chars': %t}}",
    "{'$rtrim': {'input': %s, 'chars': %s}}",
    "{'$concat': [%t]}",
    "{'$replaceOne': {'input': %s, 'find': %f, 'replacement': %t}}",
    "{'$replaceAll': {'input': %s, 'find': %f, 'replacement': %t}}",
    "{'$split': [%s, %f]}",
    "{'$strcasecmp': [%s, %t]}",
    "{'$strLenBytes': %s}",
    "{'$strLenCP': %s}",
    "{'$indexOfBytes': [%s, %t]}",
    "{'$indexOfBytes': [%s, %t, %i, %j]}",
    "{'$indexOfCP': [%s, %t, %i]}",
    "{'$indexOfCP': [%s, %t, %i, %j]}",
    "{'$regexMatch': {'input': %s, 'regex': %r, 'options': %o}}",
    "{'$regexFind': {'input': %s, 'regex': %r}}",
    "{'$regexFindAll': {'input': %s, 'regex': %r}}",
    "{'$regexFindAll': {'input': %s, 'regex': %r, 'options': %o}}",
};

static void append_call(Dice dice, GString *text, const char *call) {
    for (; *call; call++) {
        if (*call != '%') {
            g_string_append_c(text, *call);
        } else if (*++call == 's' && random_chance(dice.random, 12)) {
            append_call(dice, text, CALLS[g_rand_int_range(dice.random, 0, STRING_CALLS)]);
        } else if (random_chance(dice.random, *call == 's' ? 90 : 55)) {
            g_string_append_printf(text, "'$%c'", *call);
        } else {
            append_value(dice, g_string_append(text, "{'$literal': "), *call);
            g_string_append_c(text, '}');
        }
    }
}

static void random_calls_give_the_servers_bytes_or_its_error(Fixture *fixture) {
    Seeds seeds = oracle_seeds();
    bool regexes = !oracle_is_dated(&(Oracle){.db = fixture->db});
    uint32_t succeeded = 0;
    for (uint32_t seed = seeds.first; seed < seeds.first + seeds.count; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        Dice dice = {random, regexes};
        g_auto(Oracle) oracle = {.db = fixture->db, .seed = seed, .excuse = hides_bad_part};
        g_autoptr(GString) text = g_string_new("");
        for (int item = 0; item < ITEMS; item++) {
            append_item(dice, g_string_append(text, item > 0 ? ", " : ""));
        }
        oracle_store(&oracle, text->str);
        for (size_t round = 0; round < CALLS_PER_SEED; round++) {
            append_call(dice, g_string_truncate(text, 0), CALLS[round % G_N_ELEMENTS(CALLS)]);
            succeeded += oracle_check_expression(&oracle, text->str);
        }
    }
    assert_true(succeeded > seeds.count * CALLS_PER_SEED * ITEMS / 2);
}

static void numbers_and_dates_are_spelt_as_on_the_server(Fixture *fixture) {
    g_auto(Oracle) oracle = {.db = fixture->db};
    oracle_store(&oracle,
                 "{'v': 1234567.0}, {'v': 123456.5}, {'v': 0.00001}, {'v': -0.0}, {'v': 9007199254740993},"
                 "{'v': {'$numberDouble': '-Infinity'}}, {'v': {'$numberDecimal': '-0.00'}},"
                 "{'v': {'$numberDecimal': '1.5E-7'}}, {'v': {'$numberDecimal': '0.0000015'}},"
                 "{'v': {'$numberDecimal': '-1.234567890123456789012345678901234E-6100'}},"
                 "{'v': {'$numberDecimal': 'NaN'}}, {'v': {'$code': 'Ab'}},"
                 "{'v': {'$date': {'$numberLong': '-62167219200000'}}},"
                 "{'v': {'$date': {'$numberLong': '253402300799999'}}},"
                 "{'v': {'$date': {'$numberLong': '253402300800000'}}}");
    assert_int_equal(oracle_check_expression(&oracle, "{'$substr': ['$v', 0, -1]}"), oracle.items->len - 1);
}

static void odd_numbers_are_positions_as_on_the_server(Fixture *fixture) {
    g_auto(Oracle) oracle = {.db = fixture->db};
    oracle_store(&oracle,
                 "{'n': {'$numberDecimal': 'NaN'}}, {'n': {'$numberDouble': 'NaN'}}, {'n': 1.9},"
                 "{'n': {'$numberDecimal': '1.5'}}, {'n': {'$numberDecimal': '-Infinity'}},"
                 "{'n': {'$numberDecimal': 'Infinity'}}, {'n': {'$numberDecimal': '1E+30'}}, {'n': 1e30}");
    assert_int_equal(oracle_check_expression(&oracle, "{'$substr': ['abcd', 1, '$n']}"), 6);
    assert_int_equal(oracle_check_expression(&oracle, "{'$substr': ['abcd', '$n', 1]}"), 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        END_TO_END(random_queries_match_the_servers_items_or_are_refused),
        END_TO_END(random_calls_give_the_servers_bytes_or_its_error),
        END_TO_END(numbers_and_dates_are_spelt_as_on_the_server),
        END_TO_END(odd_numbers_are_positions_as_on_the_server),
    };
    return RUN_END_TO_END(tests);
}
