// Whatever two documents are, the update that is built from them leaves the second one's bytes on the server.
#include "shared/work/bulk.h"
#include "shared/work/changes.h"
#include "tests/support/fixture.h"
#include "tests/support/random_values.h"
#include "tests/support/seeds.h"

constexpr int PAIRS = 150;

static const char *const NAMES[] = {"a", "b", "c", "B", "aa", "2", "10", "é", "a.b", "", "z"};

// Writes two documents side by side, which share most of their fields.
static void random_fields(GRand *random, GString *before, GString *after, int levels) {
    int odd_percent = random_chance(random, 80) ? 0 : 50;
    for (int count = g_rand_int_range(random, 0, 5); count > 0; count--) {
        const char *name =
            NAMES[g_rand_int_range(random, 0, random_chance(random, odd_percent) ? G_N_ELEMENTS(NAMES) : 8)];
        int fate = g_rand_int_range(random, 0, 10);
        g_autoptr(GString) old = g_string_new(nullptr);
        g_autoptr(GString) new = g_string_new(nullptr);
        if (fate < 3 && levels > 0) {
            random_fields(random, g_string_append(old, "{'k': 0"), g_string_append(new, "{'k': 0"),
                          levels - 1);
        } else {
            random_value(random, old, 1);
            random_chance(random, 60) ? (void)g_string_append(new, old->str) : random_value(random, new, 1);
        }
        if (fate != 9) {
            g_string_append_printf(before, ", '%s': %s", name, old->str);
        }
        if (fate != 8) {
            g_string_append_printf(after, ", '%s': %s", name, new->str);
        }
    }
    g_string_append_c(before, '}');
    g_string_append_c(after, '}');
}

// Returns how many were done with $set and $unset.
static int update_pairs(Fixture *fixture, Client *client, GRand *random) {
    g_autoptr(GPtrArray) stored = document_list_new();
    g_auto(Batch) olds = batch_new("");
    g_auto(Batch) news = batch_new("");
    g_autoptr(GArray) updates = bulk_entries_new();
    g_auto(Buffer) scratch = {};
    Error error = {};
    int by_operators = 0;
    for (size_t id = 0; id < PAIRS; id++) {
        g_autoptr(GString) before = g_string_new(nullptr);
        g_string_printf(before, "{'_id': %zu", id);
        g_autoptr(GString) after = g_string_new(before->str);
        // The server has no way to update a document that has such a name and also repeats one.
        if (id % 25 == 0) {
            g_string_append(before, ", '$price': 1, 'b': {'$x': 1}}");
            g_string_append(after, id % 2 ? ", '$price': 2, 'b': {'$x': 2}}"
                                          : ", '$price': 1, 'b': {'$x': 2}, 'c': 3}");
        } else {
            random_fields(random, before, after, 2);
        }
        g_ptr_array_add(stored, json("%s", before->str));
        g_autoptr(bson_t) result = json("%s", after->str);
        BulkEntry entry = {.index = id, .other = value_of_bson(stored->pdata[id])};
        assert_true(batch_add(&olds, entry.other, 0, (Value){}, 0, &error) &&
                    batch_add(&news, value_of_bson(result), 0, (Value){}, 0, &error));
        g_array_append_val(updates, entry);
        by_operators += !value_identical(entry.other, value_of_bson(result)) &&
                        !repeats_a_name(entry.other) && !repeats_a_name(value_of_bson(result)) &&
                        changes_append(&scratch, "u", entry.other, value_of_bson(result));
    }
    db_do(fixture->db, "{'delete': 'target', 'deletes': [{'q': {}, 'limit': 0}]}");
    db_do(fixture->db, "{'delete': 'expected', 'deletes': [{'q': {}, 'limit': 0}]}");
    Destination target = {.client = client, .place = {.database = fixture->db_name, .collection = "target"}};
    Destination expected = {.client = client,
                            .place = {.database = fixture->db_name, .collection = "expected"}};
    g_autoptr(GArray) all = bulk_entries_of(&olds);
    bool written = bulk_insert(&target, &olds, all, nullptr, &error) &&
                   bulk_insert(&expected, &news, all, nullptr, &error) &&
                   bulk_update(&target, &news, updates, &error);
    assert_string_equal(written ? "" : error.message, "");
    assert_same_documents(fixture->db, "target", fixture->db, "expected");
    return by_operators;
}

static void an_update_leaves_the_results_bytes(Fixture *fixture) {
    g_setenv("CHUNKLINE_MONGO_URI", db_test_uri(), true);
    assert_true(connections_load("test", &(Error){}));
    g_auto(Client) client = client_open(connection_named(nullptr, &(Error){}));
    Seeds seeds = oracle_seeds();
    for (uint32_t seed = seeds.first; seed < seeds.first + seeds.count; seed++) {
        g_autoptr(GRand) random = g_rand_new_with_seed(seed);
        assert_in_range(update_pairs(fixture, &client, random), PAIRS / 10, PAIRS - 1);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {END_TO_END(an_update_leaves_the_results_bytes)};
    return RUN_END_TO_END(tests);
}
