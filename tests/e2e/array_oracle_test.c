// The server as the oracle for arrays, objects, variables, `$unwind` and `$replaceRoot`.
#include "tests/support/expression_oracle.h"
#include "tests/support/fixture.h"
#include "tests/support/random_values.h"

constexpr int ITEMS = 40;

static void any_array(GRand *random, GString *text, int levels) {
    random_array(random, text, levels, random_value);
}

static void any_object(GRand *random, GString *text, int levels) {
    random_document(random, text, levels, random_value);
}

static void numbers(GRand *random, GString *text, int levels) {
    random_array(random, text, levels, random_number);
}

// Their sum needs no rounding, which is where the server's depends on the order of adding.
static void quarter(GRand *random, GString *text, int) {
    static const char *const FORMS[] = {"Int", "Long", "Double", "Decimal"};
    static const char *const FRACTIONS[] = {"", ".25", ".50"};
    int form = g_rand_int_range(random, 0, G_N_ELEMENTS(FORMS));
    int32_t whole = (int32_t)g_rand_int(random);
    g_string_append_printf(text, "{'$number%s': '%d%s'}", FORMS[form], whole,
                           form < 2 ? "" : RANDOM_PICK(random, FRACTIONS));
}

static void quarters(GRand *random, GString *text, int levels) {
    random_array(random, text, levels, quarter);
}

static void objects(GRand *random, GString *text, int levels) {
    random_array(random, text, levels, any_object);
}

static void position(GRand *random, GString *text, int) {
    static const char *const FORMS[] = {"Int", "Int", "Long", "Double", "Decimal"};
    const char *form = RANDOM_PICK(random, FORMS);
    g_string_append_printf(text, "{'$number%s': '%d'}", form, g_rand_int_range(random, -3, 6));
}

static void name(GRand *random, GString *text, int) {
    static const char *const ODD[] = {"", "a.b", "$a", "a\\u0000"};
    g_string_append_printf(text, "'%s'",
                           random_chance(random, 90) ? random_name(random) : RANDOM_PICK(random, ODD));
}

static void pairs(GRand *random, GString *text, int) {
    static const char *const FORMS[][3] = {{"[", ", ", "]"},           {"{'k': ", ", 'v': ", "}"},
                                           {"[", ", ", ", 1]"},        {"{'v': ", ", 'k': ", "}"},
                                           {"{'k': ", ", 'x': ", "}"}, {"{'k': ", ", 'v': ", ", 'x': 1}"}};
    int usual = g_rand_int_range(random, 0, 2);
    g_string_append_c(text, '[');
    for (int left = g_rand_int_range(random, 0, 7); left > 0; left--) {
        const char *const *form = random_chance(random, 95) ? FORMS[usual] : RANDOM_PICK(random, FORMS);
        name(random, g_string_append(text, form[0]), 0);
        random_value(random, g_string_append(text, form[1]), 1);
        g_string_append_printf(text, "%s%s", form[2], left > 1 ? ", " : "");
    }
    g_string_append_c(text, ']');
}

// Each field is mostly of its kind, but may be missing or anything else.
static void store_items(Oracle *oracle, GRand *random) {
    static const struct {
        const char *name;
        Generate *generate;
    } FIELDS[] = {{"a", random_value}, {"l", any_array},   {"m", any_array},  {"n", numbers},
                  {"q", quarters},     {"os", objects},    {"o", any_object}, {"p", any_object},
                  {"i", position},     {"j", position},    {"k", position},   {"s", name},
                  {"kv", pairs},       {"b", random_value}};
    g_autoptr(GString) text = g_string_new("");
    for (int item = 0; item < ITEMS; item++) {
        g_string_append(text, item > 0 ? ", {'z': 0" : "{'z': 0");
        for (size_t field = 0; field < G_N_ELEMENTS(FIELDS); field++) {
            if (random_chance(random, 94)) {
                g_string_append_printf(text, ", '%s': ", FIELDS[field].name);
                (random_chance(random, 90) ? FIELDS[field].generate : random_value)(random, text, 3);
            }
        }
        g_string_append_c(text, '}');
    }
    oracle_store(oracle, text->str);
}

// The sign of a computed NaN depends on the processor, and on the order of operands.
#define NAN_AS_TEXT(form)                                                                                    \
    "{'$let': {'vars': {'x': " form                                                                          \
    "}, 'in': {'$cond': [{'$eq': ['$$x', {'$numberDouble': 'NaN'}]}, 'NaN', '$$x']}}}"

// In a form, @A is any array, @O any object, @I any position and @V any value. The first `leaves` forms of a
// kind hold none of these.
// NOLINTBEGIN(bugprone-suspicious-missing-comma): long forms take two lines.
static const char *const ARRAYS[] = {
    "'$l'",
    "'$m'",
    "'$n'",
    "'$os'",
    "'$os.a'",
    "{'$map': {'input': @A, 'in': ['$$this', '$$this.a', @V]}}",
    "{'$map': {'input': @A, 'as': 'x', 'in': '$$x.a.b'}}",
    "{'$map': {'input': @A, 'in': {'$map': {'input': @A, 'as': 'é_1', 'in': ['$$this', '$$é_1']}}}}",
    "{'$map': {'input': @A, 'in': [{'$map': {'input': '$os', 'in': '$$this.b'}}, '$$this']}}",
    "{'$filter': {'input': @A, 'cond': '$$this'}}",
    "{'$filter': {'input': @A, 'as': 'x', 'cond': {'$gt': ['$$x', @V]}, 'limit': @I}}",
    "{'$reduce': {'input': @A, 'initialValue': @A, 'in': {'$concatArrays': [['$$this'], '$$value']}}}",
    "{'$map': {'input': [-4, 2, -1, 0, 3], 'in': [{'$arrayElemAt': ['$l', '$$this']}, {'$size': '$os.a'}]}}",
    "{'$map': {'input': [@A, @A], 'as': 'x', 'in': {'$map': {'input': [1, 0], 'in': {'$arrayElemAt': "
    "['$$x', "
    "'$$this']}}}}}",
    "{'$map': {'input': [@A, @A], 'in': {'$let': {'vars': {'x': '$$this'}, 'in': {'$last': '$$x'}}}}}",
    "{'$reduce': {'input': @A, 'initialValue': [], 'in': {'$concatArrays': ['$$value', [{'$size': "
    "'$$value'}]]}}}",
    "{'$slice': [@A, @I]}",
    "{'$slice': [@A, @I, @I]}",
    "{'$concatArrays': [@A, @A]}",
    "{'$concatArrays': @A}",
    "{'$reverseArray': @A}",
    "{'$range': [{'$min': [@I, 0]}, {'$size': @A}]}",
    "{'$objectToArray': @O}",
};

// `$setField` takes only stored objects, since the server remembers the place of a field that was removed.
static const char *const OBJECTS[] = {
    "'$o'",
    "'$p'",
    "'$$ROOT'",
    "{'$mergeObjects': [@O, @O, @O]}",
    "{'$mergeObjects': '$os'}",
    "{'$mergeObjects': [@V]}",
    "{'$arrayToObject': '$kv'}",
    "{'$arrayToObject': {'$objectToArray': @O}}",
    "{'$setField': {'field': 'a', 'input': '$p', 'value': @V}}",
    "{'$setField': {'field': {'$literal': '$x.y'}, 'input': '$o', 'value': @V}}",
    "{'$unsetField': {'field': 'b', 'input': @O}}",
};

static const char *const POSITIONS[] = {
    "'$i'",
    "'$j'",
    "'$k'",
    "{'$size': @A}",
    "{'$indexOfArray': [@A, @V]}",
    "{'$indexOfArray': [['$a', '$b', '$a', '$i', '$j', '$a'], @V, @I]}",
    "{'$indexOfArray': [@A, {'$last': '$l'}, @I, @I]}",
};

static const char *const VALUES[] = {
    "'$a'",
    "'$b'",
    "'$i'",
    "'$o.a'",
    "'$absent'",
    "@A",
    "@O",
    "@I",
    "{'$isArray': [@V]}",
    "{'$in': [@V, @A]}",
    "{'$in': [{'$first': '$l'}, @A]}",
    "{'$arrayElemAt': [@A, @I]}",
    "{'$first': @A}",
    "{'$last': @A}",
    "{'$anyElementTrue': [@A]}",
    "{'$allElementsTrue': [@A]}",
    NAN_AS_TEXT("{'$sum': {'$concatArrays': ['$q', ['$s', '$l', '$absent']]}}"),
    NAN_AS_TEXT("{'$sum': [@V, @I]}"),
    NAN_AS_TEXT("{'$sum': '$q'}"),
    NAN_AS_TEXT("{'$avg': {'$concatArrays': ['$q', ['$s', '$l', '$absent']]}}"),
    NAN_AS_TEXT("{'$avg': [@V, @I]}"),
    NAN_AS_TEXT("{'$avg': '$q'}"),
    "{'$min': @A}",
    "{'$min': [@V, @I, '$j']}",
    "{'$max': @A}",
    "{'$max': [@V, @I, '$j']}",
    NAN_AS_TEXT("{'$stdDevPop': '$n'}"),
    NAN_AS_TEXT("{'$stdDevSamp': '$n'}"),
    NAN_AS_TEXT("{'$stdDevSamp': [@I, @I, @V]}"),
    "{'$reduce': {'input': @A, 'initialValue': @V, 'in': {'a': '$$value', 'b': '$$this'}}}",
    "{'$reduce': {'input': @A, 'initialValue': @O, 'in': '$$value.a'}}",
    "{'$reduce': {'input': @A, 'initialValue': @V, 'in': {'$max': ['$$value', '$$this']}}}",
    "{'$getField': {'field': '$s', 'input': @O}}",
    "{'$getField': {'field': 'a', 'input': @V}}",
    "{'$getField': '$s'}",
    "{'$let': {'vars': {'x': @V, 'y': @O}, 'in': ['$$x', '$$x.a', '$$y.a.b']}}",
    "{'$let': {'vars': {'x': @V}, 'in': [{'$let': {'vars': {'x': '$b', 'y': '$$x'}, 'in': ['$$x', '$$y']}}, "
    "'$$x']}}",
    "{'$let': {'vars': {'CURRENT': @V}, 'in': ['$a', '$$CURRENT.b', '$$ROOT.a', {'$getField': 'a'}]}}",
};
// NOLINTEND(bugprone-suspicious-missing-comma)

static const Kind KINDS[] = {{ARRAYS, G_N_ELEMENTS(ARRAYS), 5, 'A'},
                             {OBJECTS, G_N_ELEMENTS(OBJECTS), 3, 'O'},
                             {POSITIONS, G_N_ELEMENTS(POSITIONS), 3, 'I'},
                             {VALUES, G_N_ELEMENTS(VALUES), 5, 'V'}};

// Each form is the outermost in turn.
static void expressions_give_the_servers_bytes_or_its_error(Fixture *fixture) {
    Seeds seeds = oracle_seeds();
    guint compared = 0;
    guint checks = 0;
    for (uint32_t seed = seeds.first; seed < seeds.first + seeds.count; seed++) {
        g_auto(Oracle) oracle = {.db = fixture->db, .seed = seed, .failures_confirmed = 2};
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        store_items(&oracle, random);
        for (size_t kind = 0; kind < G_N_ELEMENTS(KINDS); kind++) {
            for (int form = KINDS[kind].leaves; form < KINDS[kind].count; form++, checks++) {
                g_autoptr(GString) text = g_string_new("");
                random_expand(random, text, KINDS, KINDS[kind].forms[form], (int)(seed % 2));
                compared += oracle_check_expression(&oracle, text->str);
            }
        }
    }
    assert_true(compared > checks * ITEMS / 2);
}

static void ranges_are_the_servers(Fixture *fixture) {
    g_auto(Oracle) oracle = {.db = fixture->db, .failures_confirmed = 10};
    oracle_store(&oracle, "{'a': 0, 'b': 7, 'c': 3}, {'a': 0, 'b': 6.0, 'c': 3}, {'a': 5, 'b': -2, 'c': -3},"
                          "{'a': 1, 'b': 0, 'c': 2}, {'a': 0, 'b': 1, 'c': -2}, {'a': 3, 'b': 3, 'c': 1},"
                          "{'a': -2147483648, 'b': 2147483647, 'c': 2147483647},"
                          "{'a': 2147483647, 'b': -2147483648, 'c': -2147483648},"
                          "{'a': 0, 'b': 2, 'c': 0}, {'a': 0.5, 'b': 2, 'c': 1}, {'a': 0, 'b': 2},"
                          "{'a': 0, 'b': null, 'c': 1}, {'a': 0, 'b': 2147483648, 'c': 2147483647},"
                          "{'a': 0, 'b': 2147483647, 'c': 1}");
    assert_int_equal(oracle_check_expression(&oracle, "{'$range': ['$a', '$b', '$c']}"), 8);
}

static void append_unwind(GRand *random, GString *text) {
    static const char *const PATHS[] = {"l", "a", "os", "o.a", "o.a.b", "os.a", "l.0", "absent.a"};
    static const char *const INDEXES[] = {"index", "z", "l", "l.i", "o.b", "p.a.i", "m.i", "_id"};
    const char *path = RANDOM_PICK(random, PATHS);
    if (random_chance(random, 20)) {
        g_string_append_printf(text, "{'$unwind': '$%s'}", path);
        return;
    }
    g_string_append_printf(text, "{'$unwind': {'path': '$%s', 'preserveNullAndEmptyArrays': %s", path,
                           random_chance(random, 60) ? "true" : "false");
    if (random_chance(random, 60)) {
        g_string_append_printf(text, ", 'includeArrayIndex': '%s'", RANDOM_PICK(random, INDEXES));
    }
    g_string_append(text, "}}");
}

static void stages_give_the_servers_results(Fixture *fixture) {
    static const char *const AFTER[] = {"",
                                        "",
                                        ", {'$unwind': '$m'}",
                                        ", {'$replaceWith': @O}",
                                        ", {'$replaceRoot': {'newRoot': '$os'}}",
                                        ", {'$replaceWith': {'x': @V, 'y': '$l'}}, {'$unwind': '$x'}"};
    constexpr guint PIPELINES = 18;
    Seeds seeds = oracle_seeds();
    guint compared = 0;
    for (uint32_t seed = seeds.first; seed < seeds.first + seeds.count; seed++) {
        g_auto(Oracle) oracle = {.db = fixture->db, .seed = seed};
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        store_items(&oracle, random);
        for (guint round = 0; round < PIPELINES; round++) {
            g_autoptr(GString) text = g_string_new("");
            append_unwind(random, text);
            random_expand(random, text, KINDS, AFTER[round % G_N_ELEMENTS(AFTER)], 0);
            compared += oracle_check_pipeline(&oracle, text->str);
        }
    }
    assert_true(compared > seeds.count * PIPELINES * ITEMS / 2);
}

static void what_is_malformed_is_refused_as_by_the_server(Fixture *fixture) {
    static const char *const STAGES[] = {
        "{'$unwind': 'l'}",
        "{'$unwind': '$'}",
        "{'$unwind': '$$ROOT'}",
        "{'$unwind': 1}",
        "{'$unwind': {}}",
        "{'$unwind': {'path': '$l', 'includeArrayIndex': '$i'}}",
        "{'$unwind': {'path': '$l', 'includeArrayIndex': ''}}",
        "{'$unwind': {'path': '$l', 'preserveNullAndEmptyArrays': 1}}",
        "{'$unwind': {'path': '$l', 'preserve': true}}",
        "{'$replaceRoot': '$o'}",
        "{'$replaceRoot': {}}",
        "{'$set': {'x': {'$let': {'vars': {'Big': 1}, 'in': 1}}}}",
        "{'$set': {'x': {'$let': {'vars': {'x': 1, 'y': '$$x'}, 'in': 1}}}}",
        "{'$set': {'x': {'$let': {'vars': 1, 'in': 1}}}}",
        "{'$set': {'x': [{'$let': {'vars': {'x': 1}, 'in': 1}}, '$$x']}}",
        "{'$set': {'x': {'$map': {'input': '$$this', 'in': 1}}}}",
        "{'$set': {'x': {'$map': {'input': '$l', 'as': 'x', 'in': '$$this'}}}}",
        "{'$set': {'x': {'$map': {'input': '$l', 'as': 'a-b', 'in': 1}}}}",
        "{'$set': {'x': {'$map': {'input': '$l', 'as': 1, 'in': 1}}}}",
        "{'$set': {'x': {'$filter': {'input': '$l', 'cond': 1, 'limit': '$$this'}}}}",
        "{'$set': {'x': {'$reduce': {'input': '$l', 'initialValue': '$$value', 'in': 1}}}}",
        "{'$set': {'x': {'$getField': {'field': 'a'}}}}",
        "{'$set': {'x': {'$setField': {'field': '$s', 'input': '$o', 'value': 1}}}}",
        "{'$set': {'x': {'$unsetField': {'field': 'a', 'input': '$o', 'value': 1}}}}",
    };
    g_auto(Oracle) oracle = {.db = fixture->db};
    oracle_store(&oracle, "{'l': [1], 'o': {'a': 1}, 's': 'a'}");
    for (size_t row = 0; row < G_N_ELEMENTS(STAGES); row++) {
        assert_int_equal(oracle_check_pipeline(&oracle, STAGES[row]), 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        END_TO_END(expressions_give_the_servers_bytes_or_its_error),
        END_TO_END(ranges_are_the_servers),
        END_TO_END(stages_give_the_servers_results),
        END_TO_END(what_is_malformed_is_refused_as_by_the_server),
    };
    return RUN_END_TO_END(tests);
}
