#include "tests/support/random_groups.h"

#include <stdint.h>

// Many are equal in different types.
static void few_keys(GRand *random, GString *text, int) {
    static const char *const KEYS[] = {"1",
                                       "1.0",
                                       "{'$numberLong': '1'}",
                                       "{'$numberDecimal': '1.00'}",
                                       "0",
                                       "-0.0",
                                       "null",
                                       "'a'",
                                       "{'$symbol': 'a'}",
                                       "[1]",
                                       "[1.0]",
                                       "{'a': 1}",
                                       "{'a': 1.0}"};
    g_string_append(text, RANDOM_PICK(random, KEYS));
}

// A few of them overflow an int, but not the 53 bits of a double.
static void whole(GRand *random, GString *text, int) {
    if (random_chance(random, 10)) {
        g_string_append_printf(text, "{'$numberLong': '%d'}", g_rand_int_range(random, -9, 9));
    } else {
        g_string_append_printf(text, "%d",
                               (int32_t)g_rand_int(random) / (random_chance(random, 50) ? 1 : 9999));
    }
}

static void money(GRand *random, GString *text, int) {
    g_string_append_printf(text, "{'$numberDecimal': '%s%dE%d'}", random_chance(random, 40) ? "-" : "",
                           g_rand_int_range(random, 0, random_chance(random, 30) ? 3 : 9999),
                           random_chance(random, 80) ? -2 : g_rand_int_range(random, -4, 0));
}

// Around the largest coefficients that add as integers.
static void large_decimal(GRand *random, GString *text, int) {
    g_string_append_printf(text, "{'$numberDecimal': '%s%" G_GUINT64_FORMAT "E-2'}",
                           random_chance(random, 40) ? "-" : "",
                           (uint64_t)g_rand_int(random) << g_rand_int_range(random, 28, 33));
}

static void real(GRand *random, GString *text, int) {
    g_string_append_printf(text, "%.17e",
                           g_rand_double_range(random, -RANDOM_GROUP_SCALE, RANDOM_GROUP_SCALE));
}

// Numbers of every type whose sums are exact, and some other values.
static void exact_mixture(GRand *random, GString *text, int) {
    if (random_chance(random, 20)) {
        g_string_append_printf(text, "%.3f", g_rand_int_range(random, -99, 99) / 8.0);
    } else if (random_chance(random, 20)) {
        g_string_append(text, random_chance(random, 50) ? "'7'" : "[7]");
    } else {
        (random_chance(random, 15) ? money : whole)(random, text, 0);
    }
}

static void large_long(GRand *random, GString *text, int) {
    uint64_t bits = (uint64_t)g_rand_int(random) << 32 | g_rand_int(random);
    g_string_append_printf(text, "{'$numberLong': '%" G_GINT64_FORMAT "'}",
                           (int64_t)bits / (INT64_C(1) << g_rand_int_range(random, 0, 14)));
}

void random_group_item(GRand *random, GString *text, int serial) {
    static const struct {
        const char *name;
        Generate *generate;
    } FIELDS[] = {
        {"key", few_keys},        {"a", random_value},  {"b", random_scalar},   {"number", random_number},
        {"whole", whole},         {"money", money},     {"big", large_decimal}, {"real", real},
        {"mixed", exact_mixture}, {"long", large_long},
    };
    g_autoptr(GString) fields = g_string_new("");
    for (size_t index = 0; index < G_N_ELEMENTS(FIELDS); index++) {
        if (random_chance(random, 85)) {
            g_string_append_printf(fields, ", '%s': ", FIELDS[index].name);
            FIELDS[index].generate(random, fields, 2);
        }
    }
    // In a key of several fields the server's engines disagree on whether it equals a missing value.
    static const char UNDEFINED[] = "{'$undefined': true}";
    g_string_replace(fields, UNDEFINED, "null", 0);
    g_string_append_printf(text, "{'_id': %d, 'fifth': %d, 'nothing': %s%s}", serial, serial % 5,
                           random_chance(random, 50) ? UNDEFINED : "null", fields->str);
}

static const char *any_expression(GRand *random) {
    static const char *const EXPRESSIONS[] = {"'$key'",
                                              "'$key'",
                                              "'$fifth'",
                                              "'$a'",
                                              "'$a.a'",
                                              "'$b'",
                                              "'$number'",
                                              "'$absent'",
                                              "'$$ROOT.key'",
                                              "'$$REMOVE'",
                                              "null",
                                              "'text'",
                                              "{}",
                                              "{'$literal': 1}",
                                              "{'x': '$key'}",
                                              "{'x': '$a.b', 'y': ['$key']}"};
    return RANDOM_PICK(random, EXPRESSIONS);
}

static void append_key(GRand *random, GString *text) {
    static const char *const FORMS[][3] = {{"", nullptr, ""},
                                           {"", nullptr, ""},
                                           {"{'x': ", nullptr, "}"},
                                           {"{'x': ", ", 'y': ", "}"},
                                           {"[", ", ", "]"}};
    const char *const *form = RANDOM_PICK(random, FORMS);
    g_string_append_printf(text, "%s%s", form[0], any_expression(random));
    if (form[1]) {
        g_string_append_printf(text, "%s%s", form[1], any_expression(random));
    }
    g_string_append(text, form[2]);
}

static void append_column(GRand *random, GString *text, int index) {
    static const char *const HOLDERS[] = {"$min", "$max", "$first", "$last", "$push", "$addToSet"};
    static const char *const TOTALS[] = {"$sum", "$avg"};
    static const char *const DEVIATIONS[] = {"$stdDevPop", "$stdDevSamp"};
    static const char *const EXACT[] = {
        "'$whole'",  "'$money'", "'$big'",     "'$mixed'", "'$key'",
        "'$absent'", "1",        "2147483647", "0.5",      "{'$numberLong': '1'}"};
    static const char *const WILD[] = {"'$number'", "'$a'"};
    int choice = g_rand_int_range(random, 0, 100);
    char letter = 'e';
    const char *accumulator = "$count";
    const char *argument = "{}";
    if (choice < 40) {
        accumulator = RANDOM_PICK(random, HOLDERS);
        argument = random_chance(random, 10) ? "'$nothing'" : any_expression(random);
        letter = g_str_equal(accumulator, "$addToSet") ? 's' : 'e';
        letter = g_str_has_prefix(accumulator, "$m") ? 'm' : letter;
    } else if (choice < 65) {
        accumulator = RANDOM_PICK(random, TOTALS);
        argument = RANDOM_PICK(random, EXACT);
    } else if (choice < 75) {
        accumulator = RANDOM_PICK(random, TOTALS);
        argument = random_chance(random, 50) ? "'$real'" : "'$long'";
        letter = 'r';
    } else if (choice < 85) {
        accumulator = RANDOM_PICK(random, TOTALS);
        argument = RANDOM_PICK(random, WILD);
        letter = 'w';
    } else if (choice < 95) {
        accumulator = RANDOM_PICK(random, DEVIATIONS);
        letter = choice < 91 ? 'd' : 'v';
        argument = letter == 'd' ? "'$real'" : RANDOM_PICK(random, WILD);
    }
    g_string_append_printf(text, ", '%c%d': {'%s': %s}", letter, index, accumulator, argument);
}

// An accumulator with an empty name is not among the bad ones, because it ends the server's process.
static const char *odd_field(GRand *random) {
    static const char *const FIELDS[] = {"'e': 1",
                                         "'e': '$a'",
                                         "'e': {}",
                                         "'e': {'a': 1}",
                                         "'e': {'$nope': 1}",
                                         "'e': {'$sum': 1, '$avg': 1}",
                                         "'e': {'$sum': [1]}",
                                         "'e': {'$push': ['$a']}",
                                         "'e': {'$count': 1}",
                                         "'e': {'$count': {'a': 1}}",
                                         "'e.f': {'$sum': 1}",
                                         "'$e': {'$sum': 1}",
                                         "'$id': {'$sum': 1}",
                                         "'e$': {'$sum': 1}",
                                         "'_id': 1",
                                         "'e': {'$max': '$'}",
                                         "'e': {'$last': '$$ROOT'}"};
    return RANDOM_PICK(random, FIELDS);
}

void random_group_pipeline(GRand *random, GString *text) {
    static const char *const BEFORE[] = {"{'$set': {'a': '$b', 'b': '$key'}}", "{'$unset': ['a.a', 'whole']}",
                                         "{'$set': {'a.b': '$fifth'}}",
                                         "{'$project': {'key': 1, 'a': '$b', 'real': 1}}"};
    static const char *const AFTER[] = {"{'$set': {'copy': ['$_id', '$e0']}}", "{'$unset': 'e1'}",
                                        "{'$project': {'e0': 1, 'r1': 1, 'key': '$_id'}}"};
    static const char *const ODD_KEYS[] = {
        "{'x': 1}",     "{'x': '$a', 'y': true}",  "{'x': {'y': 1}}", "{'x.y': '$a'}",
        "{'$nope': 1}", "{'x': '$a', '$y': '$b'}", "'$$ROOT'",        "7"};
    if (random_chance(random, 25)) {
        g_string_append_printf(text, "%s, ", RANDOM_PICK(random, BEFORE));
    }
    g_string_append(text, "{'$group': {'_id': ");
    if (random_chance(random, 4)) {
        g_string_append(text, RANDOM_PICK(random, ODD_KEYS));
    } else {
        append_key(random, text);
    }
    for (int index = 0, count = g_rand_int_range(random, 0, 7); index < count; index++) {
        append_column(random, text, index);
    }
    if (random_chance(random, 8)) {
        g_string_append_printf(text, ", %s", odd_field(random));
    }
    g_string_append(text, "}}");
    if (random_chance(random, 25)) {
        g_string_append_printf(text, ", %s", RANDOM_PICK(random, AFTER));
    }
}
