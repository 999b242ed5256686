// Whole pipelines whose expressions mix every family. Each family's own test has its edge cases; this one
// keeps the types right, so that deep nestings run to their end.
#include "tests/support/expression_oracle.h"
#include "tests/support/fixture.h"
#include "tests/support/random_values.h"

constexpr int ITEMS = 24;
constexpr int PIPELINES = 25;

// `@N` stands for a number, `@S` text, `@B` a bool, `@D` a date, `@A` an array of numbers, `@O` an object and
// `@V` any of them. The first two forms have no gaps.
#define KIND(letter, ...) {WORDS(__VA_ARGS__), G_N_ELEMENTS(WORDS(__VA_ARGS__)) - 1, 2, letter}
// NOLINTBEGIN(bugprone-suspicious-missing-comma): long forms take two lines.
static const Kind KINDS[] = {
    KIND('N', "'$n'", "'$in.n'", "{'$multiply': [@N, @N]}", "{'$subtract': [@N, @N]}", "{'$abs': @N}",
         "{'$round': [@N, 1]}", "{'$sum': @A}", "{'$max': [@N, @N]}", "{'$size': {'$ifNull': [@A, []]}}",
         "{'$arrayElemAt': [@A, -1]}", "{'$year': @D}", "{'$cond': [@B, @N, @N]}",
         "{'$strLenCP': {'$ifNull': [@S, '']}}", "{'$convert': {'input': @N, 'to': 'long', 'onError': -1}}",
         "{'$reduce': {'input': @A, 'initialValue': @N, 'in': {'$subtract': ['$$this', '$$value']}}}",
         "{'$let': {'vars': {'x': @N, 'y': @N}, 'in': {'$min': ['$$x', @N, '$$y']}}}",
         "{'$dateDiff': {'startDate': @D, 'endDate': @D, 'unit': 'day'}}"),
    KIND('S', "'$s'", "'$in.s'", "{'$concat': [@S, '-', @S]}", "{'$toUpper': @S}", "{'$toString': @N}",
         "{'$type': @V}", "{'$substrCP': [@S, 1, 3]}", "{'$trim': {'input': @S}}",
         "{'$dateToString': {'date': @D}}", "{'$first': {'$split': [@S, 'a']}}",
         "{'$switch': {'branches': [{'case': @B, 'then': @S}], 'default': @S}}",
         "{'$reduce': {'input': @A, 'initialValue': @S, 'in': {'$concat': ['$$value', {'$toString': "
         "'$$this'}]}}}"),
    KIND('B', "'$b'", "'$in.b'", "{'$lt': [@V, @V]}", "{'$eq': [@N, @N]}", "{'$and': [@B, @B]}",
         "{'$not': [@B]}", "{'$in': [@N, {'$ifNull': [@A, []]}]}",
         "{'$regexMatch': {'input': @S, 'regex': 'a.'}}"),
    KIND('D', "'$d'", "'$in.d'", "{'$dateTrunc': {'date': @D, 'unit': 'week'}}", "{'$cond': [@B, @D, @D]}",
         "{'$dateAdd': {'startDate': @D, 'unit': 'month', 'amount': 1, 'timezone': 'Europe/London'}}",
         "{'$toDate': {'$toString': @D}}"),
    KIND('A', "'$a'", "'$in.a'", "[@N, @N]", "{'$concatArrays': [@A, @A]}", "{'$slice': [@A, 2]}",
         "{'$reverseArray': @A}", "{'$map': {'input': @A, 'in': {'$multiply': ['$$this', @N]}}}",
         "{'$filter': {'input': @A, 'as': 'e', 'cond': {'$gt': ['$$e', @N]}}}"),
    KIND('O', "{'s': '$in.s'}", "{'n': '$n', 'b': '$b'}", "{'n': @N, 'v': @V}", "{'$mergeObjects': [@O, @O]}",
         "{'$arrayToObject': {'$objectToArray': @O}}"),
    KIND('V', "'$s'", "'$a'", "@N", "@S", "@B", "@D", "@A", "@O"),
};
// NOLINTEND(bugprone-suspicious-missing-comma)

static const char *const STAGES[] = {
    "{'$set': {'n': @N, 'a': @A}}",
    "{'$set': {'s': @S, 'in.d': @D}}",
    "{'$set': {'v': @V}}",
    "{'$unset': ['b', 'in.s']}",
    "{'$match': {'$expr': @B}}",
    "{'$match': {'$or': [{'a': {'$gt': 0}}, {'in.s': {'$exists': false}}, {'b': true}]}}",
    "{'$set': {'n': @A}}, {'$unwind': {'path': '$n', 'preserveNullAndEmptyArrays': true}}",
    "{'$replaceWith': {'$mergeObjects': ['$$ROOT', {'n': @N, 'b': @B}]}}",
};

// The server puts a field that was removed and is set again back in its old place.
static const char IN_FIXED_ORDER[] = "{'$replaceWith': {'_id': '$_id', 'n': '$n', 's': '$s', 'b': '$b', 'd': "
                                     "'$d', 'a': '$a', 'v': '$v', 'in': ['$in.n', '$in.s', '$in.d']}}";

static void append_fields(GRand *random, GString *text) {
    static const char *const TEXTS[] = {"''", "' banana '", "'Straße'", "'a'", "null"};
    static const char *const NUMBERS[] = {"0",
                                          "3",
                                          "-7",
                                          "2147483647",
                                          "{'$numberLong': '9007199254740993'}",
                                          "2.5",
                                          "{'$numberDecimal': '1.10'}",
                                          "null"};
    g_string_append_printf(text, "'b': %s", random_chance(random, 50) ? "true" : "false");
    if (random_chance(random, 90)) {
        g_string_append_printf(text, ", 'n': %s, 's': %s", RANDOM_PICK(random, NUMBERS),
                               RANDOM_PICK(random, TEXTS));
    }
    if (random_chance(random, 90)) {
        g_string_append_printf(text, ", 'd': {'$date': {'$numberLong': '17%08d000'}}, 'a': [",
                               g_rand_int_range(random, 0, 99'999'999));
        for (int count = g_rand_int_range(random, 0, 4); count > 0; count--) {
            g_string_append_printf(text, "%s%s", RANDOM_PICK(random, NUMBERS), count > 1 ? ", " : "");
        }
        g_string_append_c(text, ']');
    }
}

static void mixed_pipelines_give_the_servers_bytes(Fixture *fixture) {
    Seeds seeds = oracle_seeds();
    for (uint32_t seed = seeds.first; seed < seeds.first + seeds.count; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_auto(Oracle) oracle = {.db = fixture->db, .seed = seed};
        g_autoptr(GString) text = g_string_new(nullptr);
        for (int item = 0; item < ITEMS; item++) {
            append_fields(random, g_string_append(text, item ? ", {" : "{"));
            append_fields(random, g_string_append(text, ", 'in': {"));
            g_string_append(text, "}}");
        }
        oracle_store(&oracle, text->str);
        guint succeeded = 0;
        for (int pipeline = 0; pipeline < PIPELINES; pipeline++) {
            g_string_truncate(text, 0);
            for (int count = g_rand_int_range(random, 1, 6); count > 0; count--) {
                random_expand(random, text, KINDS, RANDOM_PICK(random, STAGES), 3);
                g_string_append(text, ", ");
            }
            g_string_append(text, IN_FIXED_ORDER);
            succeeded += oracle_check_pipeline(&oracle, text->str);
        }
        assert_in_range(succeeded, ITEMS * PIPELINES / 2, ITEMS * PIPELINES);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {END_TO_END(mixed_pipelines_give_the_servers_bytes)};
    return RUN_END_TO_END(tests);
}
