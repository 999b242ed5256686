#include "tests/support/random_values.h"

// `_id` is last, so that an item can leave it out.
static const char *const NAMES[] = {"a", "b", "c", "ab", "0", "é", "_id"};

static const char *const INTS[] = {"0", "1", "-1", "2", "10", "2147483647", "-2147483648"};

static const char *const LONGS[] = {"2147483648",          "9007199254740992",    "9007199254740993",
                                    "-9007199254740993",   "9223372036854775807", "9223372036854775806",
                                    "-9223372036854775808"};

static const char *const DOUBLES[] = {"-0.0",
                                      "0.5",
                                      "-1.5",
                                      "0.1",
                                      "1e23",
                                      "1e300",
                                      "5e-324",
                                      "NaN",
                                      "Infinity",
                                      "-Infinity",
                                      "9223372036854775808"};

// Among them are the doubles nearest to 0.1 and 1e300, rounded to 34 digits, and their neighbours.
static const char *const DECIMALS[] = {"1.00",
                                       "0.10",
                                       "0.50",
                                       "1E+1",
                                       "0E+100",
                                       "1E+6000",
                                       "10E+5999",
                                       "-1E-6000",
                                       "0.1000000000000000055511151231257827",
                                       "0.1000000000000000055511151231257828",
                                       "1.000000000000000052504760255204420E+300",
                                       "1.000000000000000052504760255204421E+300",
                                       "99999999999999991611392",
                                       "9007199254740992.5",
                                       "9223372036854775807.5"};

// libbson misreads `$dbPointer` and `$code` as array elements, so each has a document around it.
static const char *const SCALARS[] = {
    "null",
    "true",
    "false",
    "''",
    "'a'",
    "'ab'",
    "'B'",
    "'é'",
    "'a\\u0000'",
    "'a\\u0000b'",
    "'a\\u0000c'",
    "{'$symbol': 'a'}",
    "{'$symbol': 'b'}",
    "{'$undefined': true}",
    "{'$minKey': 1}",
    "{'$maxKey': 1}",
    "{'$oid': '0000000000000000000000ff'}",
    "{'$oid': 'ff0000000000000000000000'}",
    "{'$date': {'$numberLong': '-1'}}",
    "{'$date': {'$numberLong': '1'}}",
    "{'$date': {'$numberLong': '256'}}",
    "{'$timestamp': {'t': 1, 'i': 2}}",
    "{'$timestamp': {'t': 2, 'i': 1}}",
    "{'$timestamp': {'t': 4294967295, 'i': 1}}",
    "{'$binary': {'base64': '/w==', 'subType': '00'}}",
    "{'$binary': {'base64': 'AA==', 'subType': '80'}}",
    "{'$binary': {'base64': 'AAA=', 'subType': '00'}}",
    "{'$regularExpression': {'pattern': 'a', 'options': 'i'}}",
    "{'$regularExpression': {'pattern': 'a', 'options': ''}}",
    "{'$regularExpression': {'pattern': 'ab', 'options': ''}}",
    "{'a': {'$dbPointer': {'$ref': 'b', '$id': {'$oid': 'ff0000000000000000000000'}}}}",
    "{'a': {'$dbPointer': {'$ref': 'b', '$id': {'$oid': '0000000000000000000000ff'}}}}",
    "{'a': {'$dbPointer': {'$ref': 'aa', '$id': {'$oid': '0000000000000000000000ff'}}}}",
    "{'a': {'$code': 'b'}}",
    "{'a': {'$code': 'aa'}}",
    "{'a': {'$code': 'b', '$scope': {'x': 1}}}",
    "{'a': {'$code': 'b', '$scope': {'x': 1.0}}}",
    "{'a': {'$code': 'b', '$scope': {'x': -1}}}",
    "{'a': {'$code': 'aa', '$scope': {'x': 2}}}",
};

const char *random_name(GRand *random) {
    return NAMES[g_rand_int_range(random, 0, random_chance(random, 60) ? 2 : G_N_ELEMENTS(NAMES))];
}

// Each type also takes the values of the narrower ones.
void random_number(GRand *random, GString *text, int) {
    static const char *const TYPES[] = {"Int", "Long", "Double", "Decimal"};
    const char *digits[] = {RANDOM_PICK(random, INTS), RANDOM_PICK(random, LONGS),
                            RANDOM_PICK(random, DOUBLES), RANDOM_PICK(random, DECIMALS)};
    int type = g_rand_int_range(random, 0, G_N_ELEMENTS(TYPES));
    g_string_append_printf(text, "{'$number%s': '%s'}", TYPES[type],
                           digits[g_rand_int_range(random, 0, type + 1)]);
}

void random_scalar(GRand *random, GString *text, int levels) {
    if (random_chance(random, 30)) {
        random_number(random, text, levels);
    } else {
        g_string_append(text, random_chance(random, 10) ? "null" : RANDOM_PICK(random, SCALARS));
    }
}

void random_array(GRand *random, GString *text, int levels, Generate *member) {
    g_string_append_c(text, '[');
    for (int left = g_rand_int_range(random, 0, 4); left > 0; left--) {
        member(random, text, levels - 1);
        g_string_append(text, left > 1 ? ", " : "");
    }
    g_string_append_c(text, ']');
}

static void append_fields(GRand *random, GString *text, int levels, Generate *member, bool has_id) {
    g_autoptr(GHashTable) used = g_hash_table_new(g_str_hash, g_str_equal);
    if (has_id) {
        g_hash_table_add(used, (char *)"_id");
    }
    for (int left = g_rand_int_range(random, 0, has_id ? 9 : 5); left > 0; left--) {
        const char *name = random_name(random);
        if (g_hash_table_add(used, (char *)name)) {
            g_string_append_printf(text, "%s'%s': ", g_hash_table_size(used) > 1 ? ", " : "", name);
            member(random, text, levels - 1);
        }
    }
}

void random_document(GRand *random, GString *text, int levels, Generate *member) {
    g_string_append_c(text, '{');
    append_fields(random, text, levels, member, false);
    g_string_append_c(text, '}');
}

void random_value(GRand *random, GString *text, int levels) {
    if (levels <= 0 || random_chance(random, 35)) {
        random_scalar(random, text, 0);
    } else if (random_chance(random, 55)) {
        random_document(random, text, levels, random_value);
    } else {
        random_array(random, text, levels, random_value);
    }
}

void random_item(GRand *random, GString *text, int serial) {
    g_string_append_printf(
        text, random_chance(random, 70) ? "{'_id': %d" : "{'_id': {'b': %d, 'a': {'a': 1}}", serial);
    append_fields(random, text, 4, random_value, true);
    g_string_append_c(text, '}');
}

void random_expand(GRand *random, GString *text, const Kind *kinds, const char *form, int levels) {
    for (; *form; form++) {
        if (*form != '@') {
            g_string_append_c(text, *form);
            continue;
        }
        const Kind *kind = kinds;
        for (form++; kind->letter != *form;) {
            kind++;
        }
        int choices = levels > 0 ? kind->count : kind->leaves;
        random_expand(random, text, kinds, kind->forms[g_rand_int_range(random, 0, choices)], levels - 1);
    }
}
