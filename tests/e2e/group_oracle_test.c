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
    g_autoptr(GPtrArray) results = folding_list_new();
    for (const bson_t *result; mongoc_cursor_next(cursor, &result);) {
        g_ptr_array_add(results, bson_copy(result));
    }
    folding_sort_by_key(results);
    return mongoc_cursor_error(cursor, refusal) ? nullptr : g_steal_pointer(&results);
}

static bool same_members(Value ours, Value theirs) {
    int unmatched = 0;
    FOR_EACH_FIELD (their, theirs) {
        unmatched++;
        FOR_EACH_FIELD (our, ours) {
            unmatched -= value_identical(our.value, their.value);
        }
    }
    return unmatched == 0 && ours.size == theirs.size;
}

// Whether two values of a field agree; see random_groups.h for the letters.
typedef bool Agree(char letter, Value ours, Value theirs);

static bool agrees_with_server(char letter, Value ours, Value theirs) {
    if (letter == 's') {
        return same_members(ours, theirs);
    }
    bool is_nan = letter == 'w' && value_is_number(ours) && isnan(number_double(ours));
    return is_nan ? value_compare(ours, theirs) == 0 : value_identical(ours, theirs);
}

static bool agrees_but_for_rounding(char letter, Value ours, Value theirs) {
    if (letter == 'r' && ours.type == BSON_TYPE_DOUBLE) {
        return fabs(number_double(ours) - number_double(theirs)) < RANDOM_GROUP_SCALE * 1e-14;
    }
    return letter == 'w' || value_identical(ours, theirs);
}

static bool agrees_exactly(char, Value ours, Value theirs) {
    return value_identical(ours, theirs);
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
                our.value.type != their.value.type || !agree(our.name[0], our.value, their.value)) {
                fail_msg("[%s]\n  differs in %s\n  ours     %s\n  expected %s\n", stages, our.name,
                         bson_as_canonical_extended_json(ours->pdata[index], nullptr),
                         bson_as_canonical_extended_json(expected->pdata[index], nullptr));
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
    assert_agree(stages, results, uncut, agrees_but_for_rounding);

    g_autoptr(GPtrArray) first_level = folding_list_new();
    for (guint start = 0, end; start < partials->len; start = end) {
        end = (guint)g_rand_int_range(random, (int)start, (int)partials->len) + 1;
        folding_merge(folding, partials, start, end, first_level);
    }
    g_autoptr(GPtrArray) of_two_levels = folding_finish(folding, first_level);
    assert_agree(stages, of_two_levels, uncut, agrees_but_for_rounding);
}

static void check_inputs(Folding *folding, const char *stages, const GPtrArray *items,
                         const GPtrArray *of_whole) {
    g_auto(GStrv) inputs = pipeline_inputs(folding->pipeline);
    if (!inputs) {
        assert_contains(stages, "'$$ROOT'");
        return;
    }
    g_autoptr(GPtrArray) narrowed = folding_list_new();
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
    g_autoptr(GPtrArray) theirs = servers_results(stages, &refusal);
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
    };
    return cmocka_run_group_tests(tests, connect_to_server, disconnect_from_server);
}
