#include "tests/support/random_queries.h"

const char *random_pattern(GRand *random) {
    static const char *const PATTERNS[] = {
        "a",          "a",        "^a",      "b$",       "",        "a*",       ".",      "^.*$",
        "(a)|(b)",    "(x)?(a+)", "\\\\w+",  "\\\\b",    "é",       "[^a]",     "(?=b)",  "(?<=a).",
        "a b # note", "\\\\x00",  "\\\\pL+", "(.)\\\\1", "a\\\\Kb", "(?<n>b)*", "\\\\s*", "("};
    return RANDOM_PICK(random, PATTERNS);
}

void random_regex(GRand *random, GString *text, int) {
    static const char *const OPTIONS[] = {"", "", "", "", "i", "i", "ms", "x"};
    const char *pattern = random_pattern(random);
    g_string_append_printf(text, "{'$regularExpression': {'pattern': '%s', 'options': '%s'}}", pattern,
                           RANDOM_PICK(random, OPTIONS));
}

static void common_value(GRand *random, GString *text, int levels) {
    static const char *const COMMON[] = {"1", "1", "2", "1.0", "0", "null", "'a'", "'ab'", "'B'", "[]", "{}"};
    if (levels > 0 && random_chance(random, 70)) {
        (random_chance(random, 55) ? random_array : random_document)(random, text, levels, common_value);
    } else if (random_chance(random, 65)) {
        g_string_append(text, RANDOM_PICK(random, COMMON));
    } else {
        (random_chance(random, 30) ? random_number : random_scalar)(random, text, 0);
    }
}

void random_queried_item(GRand *random, GString *text) {
    common_value(random, g_string_append(text, "{'a': "), g_rand_int_range(random, 0, 5));
    if (random_chance(random, 70)) {
        common_value(random, g_string_append(text, ", 'b': "), g_rand_int_range(random, 0, 3));
    }
    g_string_append_c(text, '}');
}

static void operand(GRand *random, GString *text, int) {
    if (random_chance(random, 6)) {
        random_regex(random, text, 0);
    } else {
        common_value(random, text, random_chance(random, 20));
    }
}

static void operands(GRand *random, GString *text, int levels) {
    random_array(random, text, levels, operand);
}

static void type_name(GRand *random, GString *text, int) {
    static const char *const TYPES[] = {"'number'", "'array'",   "'object'", "'null'",      "'string'",
                                        "'int'",    "'decimal'", "'minKey'", "'undefined'", "'symbol'",
                                        "1",        "4.0",       "-1",       "127",         "18",
                                        "10",       "'missing'", "0"};
    g_string_append(text, RANDOM_PICK(random, TYPES));
}

static void types(GRand *random, GString *text, int levels) {
    random_array(random, text, levels, type_name);
}

static void count(GRand *random, GString *text, int) {
    g_string_append_printf(text, "%d", g_rand_int_range(random, 0, 3));
}

static void pair(GRand *random, GString *text, int) {
    random_number(random, g_string_append_c(text, '['), 0);
    (random_chance(random, 70) ? count : random_number)(random, g_string_append(text, ", "), 0);
    g_string_append_c(text, ']');
}

static void pattern(GRand *random, GString *text, int) {
    static const char *const OPTIONS[] = {"", "", ", '$options': 'i'", ", '$options': ''",
                                          ", '$options': 'g'"};
    if (random_chance(random, 70)) {
        g_string_append_printf(text, "'%s'", random_pattern(random));
    } else {
        random_regex(random, text, 0);
    }
    g_string_append(text, RANDOM_PICK(random, OPTIONS));
}

static Generate operators;
static Generate element_query;

static void element_match(GRand *random, GString *text, int levels) {
    (random_chance(random, 50) ? operators : element_query)(random, text, levels);
}

static void wrapped_element_match(GRand *random, GString *text, int levels) {
    element_match(random, g_string_append(text, "{'$elemMatch': "), levels);
    g_string_append_c(text, '}');
}

static void element_matches(GRand *random, GString *text, int levels) {
    random_array(random, text, levels, wrapped_element_match);
}

static void operators(GRand *random, GString *text, int levels) {
    // Those that nest come last.
    constexpr int FLAT = 16;
    static const struct {
        const char *name;
        Generate *operand;
    } OPERATORS[] = {
        {"$eq", operand},
        {"$ne", operand},
        {"$gt", operand},
        {"$gte", operand},
        {"$lt", operand},
        {"$lte", operand},
        {"$in", operands},
        {"$nin", operands},
        {"$exists", operand},
        {"$type", type_name},
        {"$type", types},
        {"$size", count},
        {"$mod", pair},
        {"$regex", pattern},
        {"$all", operands},
        {"$not", random_regex},
        {"$not", operators},
        {"$not", operators},
        {"$all", element_matches},
        {"$elemMatch", element_match},
        {"$elemMatch", element_match},
        {"$elemMatch", element_match},
    };
    const char *previous = "";
    g_string_append_c(text, '{');
    for (int left = random_chance(random, 25) ? 2 : 1; left > 0; left--) {
        int row = g_rand_int_range(random, 0, levels > 0 ? (int)G_N_ELEMENTS(OPERATORS) : FLAT);
        const char *name = OPERATORS[row].name;
        if (g_str_equal(name, previous)) {
            break;
        }
        // At the start of an object, libbson takes these two for legacy Extended JSON.
        bool shielded = !*previous && (g_str_equal(name, "$regex") || g_str_equal(name, "$type"));
        g_string_append_printf(text, "%s'%s': ", shielded ? "'$nin': [], " : *previous ? ", " : "", name);
        bool wrong = row < FLAT && OPERATORS[row].operand != pattern && random_chance(random, 4);
        (wrong ? operand : OPERATORS[row].operand)(random, text, levels - 1);
        previous = name;
        left = shielded ? 1 : left;
    }
    g_string_append_c(text, '}');
}

static void field_clause(GRand *random, GString *text, int levels, const char *first) {
    static const char *const PARTS[] = {".a", ".a", ".a", ".b", ".b", ".0", ".0", ".0", ".1", ".2", ".00"};
    g_string_append_printf(text, "'%s", first);
    for (int left = 3; left > 0 && random_chance(random, 50); left--) {
        g_string_append(text, RANDOM_PICK(random, PARTS));
    }
    (random_chance(random, 75) ? operators : operand)(random, g_string_append(text, "': "), levels);
}

static void append_query(GRand *random, GString *text, int levels, bool of_item) {
    static const char *const JOINS[] = {"$and", "$or", "$nor"};
    static const char *const OTHERS[] = {"'$comment': 'a'", "'$expr': '$b'",
                                         "'$expr': {'$gt': ['$a', '$b']}"};
    g_string_append_c(text, '{');
    if (levels > 0 && random_chance(random, 20)) {
        g_string_append_printf(text, "'%s': ", RANDOM_PICK(random, JOINS));
        random_array(random, text, levels, of_item ? random_query : element_query);
    } else {
        field_clause(random, text, levels, !of_item && random_chance(random, 25) ? "0" : "a");
    }
    if (random_chance(random, 12)) {
        field_clause(random, g_string_append(text, ", "), levels, "b");
    }
    if (random_chance(random, 6)) {
        g_string_append_printf(text, ", %s", RANDOM_PICK(random, OTHERS));
    }
    g_string_append_c(text, '}');
}

static void element_query(GRand *random, GString *text, int levels) {
    append_query(random, text, levels, false);
}

void random_query(GRand *random, GString *text, int levels) {
    append_query(random, text, levels, true);
}
