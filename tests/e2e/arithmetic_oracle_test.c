// The operators of arithmetic and logic against the server.
#include "tests/support/database.h"
#include "tests/support/expression_oracle.h"
#include "tests/support/fixture.h"
#include "tests/support/random_values.h"

#define NUMBER(type, digits) "{'$number" #type "': '" digits "'}"
#define DATE(milliseconds) "{'$date': " NUMBER(Long, milliseconds) "}"

static const char *const EDGES[] = {
    "0",
    "1",
    "-1",
    "2",
    "-2",
    "10",
    "63",
    "2147483647",
    "-2147483648",
    NUMBER(Long, "0"),
    NUMBER(Long, "-3"),
    NUMBER(Long, "9007199254740993"),
    NUMBER(Long, "9223372036854775807"),
    NUMBER(Long, "-9223372036854775808"),
    "-0.0",
    "2.0",
    "2.5",
    "-0.5",
    "2.675",
    "0.29",
    "0.9999999999999996",
    "1e300",
    "5e-324",
    NUMBER(Double, "NaN"),
    NUMBER(Double, "Infinity"),
    NUMBER(Double, "-Infinity"),
    NUMBER(Decimal, "-0.00"),
    NUMBER(Decimal, "0E+100"),
    NUMBER(Decimal, "1.0"),
    NUMBER(Decimal, "2.00"),
    NUMBER(Decimal, "2.5"),
    NUMBER(Decimal, "-12.345"),
    NUMBER(Decimal, "1E+6000"),
    NUMBER(Decimal, "-1E-6000"),
    NUMBER(Decimal, "9999999999999999999999999999999999"),
    NUMBER(Decimal, "NaN"),
    NUMBER(Decimal, "-Infinity"),
    DATE("1000"),
    DATE("-9223372036854775808"),
    "null",
    "{'$undefined': true}",
    "'a'",
    "false",
};

typedef struct {
    const char *name;
    int least, most; // arguments
} Signature;

static const Signature SIGNATURES[] = {
    {"$add", 0, 4},   {"$subtract", 2, 2}, {"$multiply", 0, 4}, {"$divide", 2, 2}, {"$mod", 2, 2},
    {"$abs", 1, 1},   {"$ceil", 1, 1},     {"$floor", 1, 1},    {"$round", 1, 2},  {"$trunc", 1, 2},
    {"$pow", 2, 2},   {"$sqrt", 1, 1},     {"$exp", 1, 1},      {"$ln", 1, 1},     {"$log", 2, 2},
    {"$log10", 1, 1}, {"$bitAnd", 0, 3},   {"$bitOr", 0, 3},    {"$bitXor", 0, 3}, {"$bitNot", 1, 1},
    {"$eq", 2, 2},    {"$ne", 2, 2},       {"$gt", 2, 2},       {"$gte", 2, 2},    {"$lt", 2, 2},
    {"$lte", 2, 2},   {"$cmp", 2, 2},      {"$and", 0, 3},      {"$or", 0, 3},     {"$not", 1, 1},
    {"$cond", 3, 3},  {"$ifNull", 2, 4},
};

static bool is_decimal_power(const char *, const char *our_message, const char *) {
    return strstr(our_message, "$pow: decimals are not supported");
}

// Older servers than 8.3 may give other last digits for a decimal's logarithm to base 2 or 10.
static bool server_can_judge(const Oracle *oracle, const char *call) {
    if (!strstr(call, "'$log'")) {
        return true;
    }
    return !oracle_is_dated(oracle);
}

static void append_field(GString *items, const char *name, size_t edge) {
    if (edge < G_N_ELEMENTS(EDGES)) {
        g_string_append_printf(items, ", '%s': %s", name, EDGES[edge]);
    }
}

static void every_pair_of_edge_values_gives_the_servers_bytes_or_its_error(Fixture *fixture) {
    g_auto(Oracle) oracle = {.db = fixture->db, .failures_confirmed = 30, .excuse = is_decimal_power};
    g_autoptr(GString) items = g_string_new("{}");
    // One past the last edge stands for a missing field.
    for (size_t left = 0; left <= G_N_ELEMENTS(EDGES); left++) {
        for (size_t right = 0; right <= G_N_ELEMENTS(EDGES); right++) {
            g_string_append(items, ", {'c': 7");
            append_field(items, "a", left);
            append_field(items, "b", right);
            g_string_append_c(items, '}');
        }
    }
    oracle_store(&oracle, items->str);
    for (const Signature *row = SIGNATURES; row < SIGNATURES + G_N_ELEMENTS(SIGNATURES); row++) {
        g_autofree char *call = g_strdup_printf(
            "{'%s': ['$a'%s%s]}", row->name, row->most > 1 ? ", '$b'" : "", row->least > 2 ? ", '$c'" : "");
        assert_true(!server_can_judge(&oracle, call) || oracle_check_expression(&oracle, call) > 200);
    }
}

// Amounts have few digits, so that many lie at or next to a tie.
static void append_number(GRand *random, GString *text) {
    static const char *const TYPES[] = {"Double", "Decimal"};
    int choice = g_rand_int_range(random, 0, 100);
    int digits = g_rand_int_range(random, -20000, 20000);
    if (choice < 25) {
        g_string_append_printf(text, "%d", digits % 6);
    } else if (choice < 35) {
        g_string_append_printf(text, NUMBER(Long, "%d"), digits);
    } else if (choice < 65) {
        int exponent = g_rand_int_range(random, -5, 1);
        g_string_append_printf(text, "{'$number%s': '%de%d'}", RANDOM_PICK(random, TYPES), digits * 5,
                               exponent);
    } else if (choice < 80) {
        int exponent = g_rand_int_range(random, -30, 5);
        guint32 more = g_rand_int(random);
        g_string_append_printf(text, "{'$number%s': '%d%u%de%d'}", RANDOM_PICK(random, TYPES), digits, more,
                               abs(digits), exponent);
    } else if (choice < 90) {
        random_number(random, text, 0);
    } else {
        g_string_append(text, RANDOM_PICK(random, EDGES));
    }
}

static void store_random_items(Oracle *oracle, GRand *random, int count) {
    g_autoptr(GString) items = g_string_new("{}");
    for (int item = 1; item < count; item++) {
        g_string_append_printf(items, ", {'n': %d", g_rand_int_range(random, -4, 10));
        for (const char *name = "abc"; *name; name++) {
            if (random_chance(random, 95)) {
                g_string_append_printf(items, ", '%c': ", *name);
                if (random_chance(random, 92)) {
                    append_number(random, items);
                } else {
                    random_value(random, items, 1);
                }
            }
        }
        g_string_append_c(items, '}');
    }
    oracle_store(oracle, items->str);
}

static void amounts_give_the_servers_digits(Fixture *fixture) {
    Seeds seeds = oracle_seeds();
    g_auto(Oracle) oracle = {.db = fixture->db, .seed = seeds.first};
    g_autoptr(GRand) random = g_rand_new_with_seed(seeds.first);
    store_random_items(&oracle, random, (int)seeds.count * 250);
    static const char *const CALLS[] = {
        "{'$round': ['$a', '$n']}",
        "{'$trunc': ['$a', '$n']}",
        "{'$round': ['$a', 2]}",
        "{'$add': ['$a', '$b', '$c']}",
        "{'$subtract': ['$a', '$b']}",
        "{'$multiply': ['$a', '$b', 1.1]}",
        "{'$add': [2147483647, 1, '$a']}",
        "{'$add': ['$a', 2147483647, 1]}",
        "{'$multiply': [0, -1, '$a']}",
        "{'$mod': ['$a', '$b']}",
        "{'$exp': '$a'}",
        "{'$sqrt': {'$abs': '$a'}}",
        "{'$ln': {'$abs': '$a'}}",
        "{'$log10': {'$abs': '$a'}}",
        "{'$log': [{'$abs': '$a'}, 2]}",
        "{'$log': [{'$abs': '$a'}, 10]}",
        "{'$log': [{'$abs': '$a'}, {'$abs': '$b'}]}",
    };
    for (size_t index = 0; index < G_N_ELEMENTS(CALLS); index++) {
        assert_true(!server_can_judge(&oracle, CALLS[index]) ||
                    oracle_check_expression(&oracle, CALLS[index]) > seeds.count * 150);
    }
}

static Generate append_call;

static void append_argument(GRand *random, GString *text, int levels) {
    static const char *const FIELDS[] = {"'$a'", "'$b'", "'$c'", "'$n'"};
    if (levels > 0 && random_chance(random, 45)) {
        append_call(random, text, levels - 1);
    } else if (random_chance(random, 70)) {
        g_string_append(text, RANDOM_PICK(random, FIELDS));
    } else {
        append_number(random, text);
    }
}

// Each `_` in `pattern` becomes an argument.
static void append_pattern(GRand *random, GString *text, int levels, const char *pattern) {
    for (; *pattern; pattern++) {
        if (*pattern == '_') {
            append_argument(random, text, levels);
        } else {
            g_string_append_c(text, *pattern);
        }
    }
}

static void append_call(GRand *random, GString *text, int levels) {
    static const char *const PATTERNS[] = {
        "{'$cond': {'else': _, 'if': _, 'then': _}}",
        "{'$switch': {'branches': [{'case': _, 'then': _}]}}",
        "{'$switch': {'branches': [{'case': _, 'then': _}, {'then': _, 'case': _}], 'default': _}}",
        "{'$add': [_, _, _]}",
        "{'$multiply': [_, _, _]}",
        "{'$abs': _}",
    };
    if (random_chance(random, 25)) {
        append_pattern(random, text, levels, RANDOM_PICK(random, PATTERNS));
        return;
    }
    Signature signature = RANDOM_PICK(random, SIGNATURES);
    g_string_append_printf(text, "{'%s': [", signature.name);
    for (int left = g_rand_int_range(random, signature.least, signature.most + 1); left > 0; left--) {
        append_pattern(random, text, levels, left > 1 ? "_, " : "_");
    }
    g_string_append(text, "]}");
}

static void random_nested_calls_give_the_servers_bytes_or_its_error(Fixture *fixture) {
    constexpr guint CALLS = 60;
    constexpr int ITEMS = 40;
    Seeds seeds = oracle_seeds();
    guint compared = 0;
    for (uint32_t seed = seeds.first; seed < seeds.first + seeds.count; seed++) {
        g_auto(Oracle) oracle = {.db = fixture->db, .seed = seed, .excuse = is_decimal_power};
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        store_random_items(&oracle, random, ITEMS);
        for (guint call = 0; call < CALLS; call++) {
            g_autoptr(GString) text = g_string_new("");
            append_call(random, text, 2);
            compared +=
                server_can_judge(&oracle, text->str) ? oracle_check_expression(&oracle, text->str) : 0;
        }
    }
    assert_true(compared > seeds.count * CALLS * ITEMS / 2);
}

static void malformed_calls_and_bad_constants_are_refused_by_both(Fixture *fixture) {
    static const char *const CALLS[] = {
        "{'$subtract': ['$a']}",
        "{'$round': []}",
        "{'$abs': ['$a', 1]}",
        "{'$eq': '$a'}",
        "{'$not': []}",
        "{'$ifNull': ['$a']}",
        "{'$cond': ['$a', 1]}",
        "{'$cond': {'if': '$a', 'then': 1}}",
        "{'$switch': []}",
        "{'$switch': {'branches': [], 'default': 1}}",
        "{'$switch': {'branches': '$a'}}",
        "{'$switch': {'branches': [1]}}",
        "{'$switch': {'branches': [{'case': '$a'}]}}",
        "{'$switch': {'branches': [{'case': 0, 'then': 1}]}}",
        "{'$add': [1, 'a', '$a']}",
        "{'$cond': ['$a', 1, {'$divide': [1, 0]}]}",
    };
    g_auto(Oracle) oracle = {.db = fixture->db};
    oracle_store(&oracle, "{'a': 1}");
    for (size_t index = 0; index < G_N_ELEMENTS(CALLS); index++) {
        assert_int_equal(oracle_check_expression(&oracle, CALLS[index]), 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        END_TO_END(every_pair_of_edge_values_gives_the_servers_bytes_or_its_error),
        END_TO_END(amounts_give_the_servers_digits),
        END_TO_END(random_nested_calls_give_the_servers_bytes_or_its_error),
        END_TO_END(malformed_calls_and_bad_constants_are_refused_by_both),
    };
    return RUN_END_TO_END(tests);
}
