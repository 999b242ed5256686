// The server as the oracle for `$group`. TEST_ORACLE_SEED is the first seed, and TEST_ORACLE_SEEDS says how
// many to run.
#include <math.h>

#include "shared/value/number.h"
#include "shared/value/order.h"
#include "tests/support/database.h"
#include "tests/support/driver.h"
#include "tests/support/folding.h"
#include "tests/support/random_groups.h"
#include "tests/support/seeds.h"
#include "tests/support/testing.h"

constexpr int ITEMS = 60;
constexpr int PIPELINES_PER_SEED = 100;

static mongoc_client_t *client;
static mongoc_database_t *database;

static GPtrArray *store_items(GRand *random) {
    g_autoptr(GString) text = g_string_new("");
    for (int serial = 0; serial < ITEMS; serial++) {
        random_group_item(random, g_string_append(text, serial > 0 ? ", " : ""), serial);
    }
    db_do(database, "{'drop': 'items'}");
    db_insert(database, "items", "%s", text->str);
    return folding_list_of(text->str);
}

// In the order of their keys, or nullptr if the server refuses.
static GPtrArray *servers_results(const char *stages, bson_error_t *refusal) {
    g_autoptr(mongoc_cursor_t) cursor = db_aggregate(database, "items", stages);
    g_autoptr(GPtrArray) results = document_list_new();
    for (const bson_t *result; mongoc_cursor_next(cursor, &result);) {
        g_ptr_array_add(results, bson_copy(result));
    }
    folding_sort_by_key(results);
    return mongoc_cursor_error(cursor, refusal) ? nullptr : g_steal_pointer(&results);
}

static bool is_subset(Value set, Value other) {
    FOR_EACH_FIELD (member, set) {
        int matches = 0;
        FOR_EACH_FIELD (candidate, other) {
            matches += value_identical(member.value, candidate.value);
        }
        if (matches != 1) {
            return false;
        }
    }
    return true;
}

// Whether two values of a field agree; see random_groups.h for the letters.
typedef bool Agree(char letter, Value ours, Value theirs);

// Which of the NaNs the server gives is up to its processor.
static bool agrees_exactly(char, Value ours, Value theirs) {
    return value_identical(ours, theirs) ||
           (value_is_number(ours) && isnan(number_double(ours)) && isnan(number_double(theirs)));
}

// Rounding follows the size of the terms, which may cancel.
static bool is_near(char letter, Value ours, Value theirs) {
    if (ours.type != BSON_TYPE_DOUBLE && ours.type != BSON_TYPE_DECIMAL128) {
        return value_identical(ours, theirs);
    }
    double our = number_double(ours);
    double their = number_double(theirs);
    return value_equal(ours, theirs) || our == their ||
           fabs(our - their) < 1e-14 * MAX(fabs(our), letter == 'w' ? 0x1p60 : RANDOM_GROUP_SCALE);
}

static bool agrees_with_uncut(char letter, Value ours, Value theirs) {
    return letter == 'v' ||
           (strchr("wd", letter) ? is_near(letter, ours, theirs) : value_identical(ours, theirs));
}

static bool agrees_with_server(char letter, Value ours, Value theirs) {
    switch (letter) {
    case 's':
        return is_subset(ours, theirs) && is_subset(theirs, ours);
    case 'm':
        return value_equal(ours, theirs);
    case 'r':
    case 'w':
        return is_near(letter, ours, theirs);
    default:
        return agrees_exactly(letter, ours, theirs);
    }
}

static void assert_agree(const char *stages, const GPtrArray *ours, const GPtrArray *expected, Agree *agree) {
    if (ours->len != expected->len) {
        fail_msg("[%s]\n  %u groups, not %u", stages, ours->len, expected->len);
    }
    for (guint index = 0; index < ours->len; index++) {
        Value result = value_of_bson(ours->pdata[index]);
        Value wanted = value_of_bson(expected->pdata[index]);
        Field their = {};
        FOR_EACH_FIELD (our, result) {
            if (!value_next_field(wanted, &their) || !g_str_equal(our.name, their.name) ||
                (our.value.type != their.value.type && our.name[0] != 'm') ||
                !agree(our.name[0], our.value, their.value)) {
                fail_msg("[%s]\n  `%s` of %s\n  ours     %s %s\n  expected %s %s\n", stages, our.name,
                         value_excerpt(folding_key(ours->pdata[index])), value_type_name(our.value),
                         value_json(our.value), value_type_name(their.value), value_json(their.value));
            }
        }
        assert_false(value_next_field(wanted, &their));
    }
}

static void check_cuts(Folding *folding, const char *stages, const GPtrArray *items, const GPtrArray *uncut,
                       GRand *random) {
    static const int CUT_PERCENTS[] = {3, 20, 100};
    g_autoptr(GPtrArray) partials = folding_fold(folding, items, random, RANDOM_PICK(random, CUT_PERCENTS));
    g_autoptr(GPtrArray) results = folding_finish(folding, partials);
    assert_agree(stages, results, uncut, agrees_with_uncut);

    g_autoptr(GPtrArray) first_level = document_list_new();
    for (guint start = 0, end; start < partials->len; start = end) {
        end = (guint)g_rand_int_range(random, (int)start, (int)partials->len) + 1;
        folding_merge(folding, partials, start, end, first_level);
    }
    g_autoptr(GPtrArray) of_two_levels = folding_finish(folding, first_level);
    assert_agree(stages, of_two_levels, uncut, agrees_with_uncut);
}

static void check_inputs(Folding *folding, const char *stages, const GPtrArray *items,
                         const GPtrArray *of_whole) {
    g_auto(GStrv) inputs = pipeline_inputs(folding->pipeline);
    if (!inputs) {
        assert_contains(stages, "'$$ROOT'");
        return;
    }
    g_autoptr(GPtrArray) narrowed = document_list_new();
    for (guint index = 0; index < items->len; index++) {
        bson_t *item = bson_new();
        for (char **name = inputs; *name; name++) {
            value_append_to(item, *name, value_field(value_of_bson(items->pdata[index]), *name));
        }
        g_ptr_array_add(narrowed, item);
    }
    g_autoptr(GPtrArray) partials = folding_fold(folding, narrowed, nullptr, 0);
    g_autoptr(GPtrArray) results = folding_finish(folding, partials);
    assert_agree(stages, results, of_whole, agrees_exactly);
}

// Returns whether the stages were accepted.
static bool check_pipeline(const char *stages, const GPtrArray *items, GRand *random) {
    g_auto(Folding) folding = folding_open(stages);
    bson_error_t refusal = {};
    // This picks the server's classic engine. In a debug build the other one spills every second item, which
    // rounds deviations and alters symbols and minKeys.
    g_autofree char *classic = g_strconcat("{'$_internalInhibitOptimization': {}}, ", stages, nullptr);
    g_autoptr(GPtrArray) theirs = servers_results(classic, &refusal);
    if (!folding.pipeline != !theirs) {
        fail_msg("[%s]\n  only one side refuses: %s%s", stages, folding.error.message, refusal.message);
    }
    if (!folding.pipeline || !theirs) {
        assert_int_equal(folding.error.kind, ERROR_USAGE);
        return false;
    }
    g_autoptr(GPtrArray) partials = folding_fold(&folding, items, nullptr, 0);
    g_autoptr(GPtrArray) ours = folding_finish(&folding, partials);
    assert_agree(stages, ours, theirs, agrees_with_server);
    check_cuts(&folding, stages, items, ours, random);
    check_inputs(&folding, stages, items, ours);
    return true;
}

static void groups_have_the_servers_bytes_wherever_the_input_is_cut(void **) {
    Seeds seeds = oracle_seeds();
    uint32_t accepted = 0;
    for (uint32_t seed = seeds.first; seed < seeds.first + seeds.count; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(GPtrArray) items = store_items(random);
        for (int round = 0; round < PIPELINES_PER_SEED; round++) {
            g_autoptr(GString) stages = g_string_new("");
            random_group_pipeline(random, stages);
            accepted += check_pipeline(stages->str, items, random);
        }
    }
    print_message("%u pipelines were accepted and compared\n", accepted);
    assert_true(accepted > seeds.count * PIPELINES_PER_SEED * 3 / 4);
}

static void numbers_have_the_bytes_of_the_servers_default_plan(void **) {
    static const char STAGE[] =
        "{'$group': {'_id': {'x': '$fifth', 'y': '$nothing'}, 'least': {'$min': '$number'},"
        " 'greatest': {'$max': '$number'}, 'ints': {'$sum': '$whole'}, 'cash': {'$sum': '$money'},"
        " 'blend': {'$sum': '$mixed'}, 'average': {'$avg': '$money'}, 'reals': {'$sum': '$real'}}}";
    Seeds seeds = oracle_seeds();
    for (uint32_t seed = seeds.first; seed < seeds.first + seeds.count; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        g_autoptr(GPtrArray) items = store_items(random);
        g_autoptr(GPtrArray) theirs = servers_results(STAGE, nullptr);
        assert_non_null(theirs);
        g_auto(Folding) folding = folding_open(STAGE);
        g_autoptr(GPtrArray) partials = folding_fold(&folding, items, random, 20);
        g_autoptr(GPtrArray) ours = folding_finish(&folding, partials);
        assert_agree(STAGE, ours, theirs, agrees_with_server);
    }
}

static int connect_to_server(void **) {
    client = db_connect(db_test_uri());
    g_autofree char *name = g_strdup_printf("group_oracle_%08x", g_random_int());
    database = mongoc_client_get_database(client, name);
    return 0;
}

static int disconnect_from_server(void **) {
    db_do(database, "{'dropDatabase': 1}");
    mongoc_database_destroy(database);
    mongoc_client_destroy(client);
    mongoc_cleanup();
    return 0;
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(groups_have_the_servers_bytes_wherever_the_input_is_cut),
        cmocka_unit_test(numbers_have_the_bytes_of_the_servers_default_plan),
    };
    return cmocka_run_group_tests(tests, connect_to_server, disconnect_from_server);
}
