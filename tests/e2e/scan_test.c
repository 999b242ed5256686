// Ranges of a scan, cut anywhere and resumed anywhere, add up to the server's own sort by field and `_id`.
#include "shared/source/position.h"
#include "shared/source/scan.h"
#include "shared/value/order.h"
#include "tests/support/partitioned.h"
#include "tests/support/random_values.h"

constexpr int ROUNDS = 9;
constexpr int ITEMS = 600;
constexpr int CUTS = 25;
// So that a value with a quarter of the items has too many to sort in the scan.
constexpr int HEAVY_PAD_BYTES = 24'000;

static const char *const INDEXES[] = {"'in.k': 1", "'in.k': -1", "'in.k': 1, '_id': 1", "'in.k': -1, 'n': 1"};
static const char *const HEAVY_VALUES[] = {
    "null", "1", "'a'", "{'$minKey': 1}", "{'$maxKey': 1}", "{'$numberDouble': 'NaN'}"};

static void append_key(GRand *random, GString *text) {
    if (random_chance(random, 10)) {
        g_string_append(text, random_chance(random, 50) ? "'in': 7" : "'in': {}");
        return;
    }
    g_string_append(text, "'in': {'k': ");
    if (random_chance(random, 10)) {
        random_document(random, text, 2, random_value);
    } else {
        random_scalar(random, text, 0);
    }
    g_string_append_c(text, '}');
}

static void fill(Fixture *fixture, GRand *random, int round) {
    static const char *const ID_FORMS[][2] = {{"", ""}, {"'", "'"}, {"{'a': ", "}"}, {"", ".5"}};
    g_autofree char *pad = g_strnfill(HEAVY_PAD_BYTES, 'x');
    g_autoptr(GString) text = g_string_new(nullptr);
    int heavy_percent = (round % 3) * 25;
    for (int number = 0; number < ITEMS; number++) {
        const char *const *form = RANDOM_PICK(random, ID_FORMS);
        g_string_append_printf(text, "%s{'_id': %s%d%s, 'n': %d, ", number ? ", " : "", form[0],
                               number * 389 % 601, form[1], number);
        if (random_chance(random, heavy_percent)) {
            g_string_append_printf(text, "'in': {'k': %s}, 'pad': '%s'", HEAVY_VALUES[round * 2 / 3], pad);
        } else {
            append_key(random, text);
        }
        g_string_append_c(text, '}');
    }
    db_do(fixture->db, "{'drop': 'source'}");
    db_insert(fixture->db, "source", "%s", text->str);
    source_index(fixture, INDEXES[round % (int)G_N_ELEMENTS(INDEXES)], "");
}

// Of bson_t, with `_id`, `in` and `n`.
static GPtrArray *sorted_by_server(Fixture *fixture, const char *filter) {
    GPtrArray *items = document_list_new();
    mongoc_cursor_t *cursor =
        db_aggregate(fixture->db, "source",
                     fixture_text(fixture,
                                  "{'$match': %s}, {'$project': {'in': 1, 'n': 1, 'key': {'$ifNull': "
                                  "['$in.k', null]}}}, {'$sort': {'key': 1, '_id': 1}}",
                                  filter));
    for (const bson_t *item; (item = db_next(cursor));) {
        g_ptr_array_add(items, bson_copy(item));
    }
    mongoc_cursor_destroy(cursor);
    return items;
}

static void kill_cursors(Fixture *fixture) {
    g_autoptr(bson_t) reply =
        db_ask(fixture->admin,
               "{'aggregate': 1, 'cursor': {}, 'pipeline': [{'$currentOp': {'idleCursors': true}}, "
               "{'$match': {'type': 'idleCursor', 'ns': '%s.source'}}]}",
               fixture->db_name);
    FOR_EACH_FIELD (idle, value_at_path(value_of_bson(reply), "cursor.firstBatch")) {
        db_do(fixture->db, "{'killCursors': 'source', 'cursors': [{'$numberLong': '%" PRId64 "'}]}",
              value_integer(value_at_path(idle.value, "cursor.cursorId")));
    }
}

typedef struct {
    Fixture *fixture;
    GRand *random;
    ScanSpec spec;
    const GPtrArray *expected;
    guint seen;
} Reading;

static void assert_is_next(Reading *reading, Value item, Range range) {
    Value expected = reading->seen < reading->expected->len
                         ? value_of_bson(reading->expected->pdata[reading->seen++])
                         : POSITION_OPEN;
    if (!value_identical(value_field(item, "n"), value_field(expected, "n"))) {
        fail_msg("from %s to %s: expected %s, found %.200s", value_json(range.from), value_json(range.to),
                 value_json(expected), value_json(item));
    }
}

// Now and then its cursor is killed, or it is given up and another scan goes on from the item in hand.
static void read_range(Reading *reading, Range range) {
    g_autoptr(Source) scan = scan_open(&reading->spec, range);
    Error error = {};
    for (Value item; scan->next(scan, &item, &error);) {
        if (value_missing(item)) {
            return;
        }
        int fate = g_rand_int_range(reading->random, 0, 100);
        if (fate == 0) {
            g_autoptr(bson_t) reached = position_of(reading->spec.field, item);
            read_range(reading, (Range){value_of_bson(reached), range.to});
            return;
        }
        if (fate == 1) {
            kill_cursors(reading->fixture);
        }
        assert_is_next(reading, item, range);
    }
    fail_msg("%s", error.message);
}

// Cuts are taken from all items, matching or not: before one, or before all with its value.
static void read_in_ranges(Reading *reading, const GPtrArray *all, int cuts) {
    const char *field = reading->spec.field;
    g_autoptr(bson_t) from = bson_new();
    for (guint index = 0; index < all->len; index++) {
        Value item = value_of_bson(all->pdata[index]);
        g_autoptr(bson_t) cut = random_chance(reading->random, 50)
                                    ? position_of(field, item)
                                    : position_at(field, position_value(field, item));
        if (g_rand_int_range(reading->random, 0, ITEMS) < cuts &&
            value_compare(value_of_bson(cut), value_of_bson(from)) > 0) {
            read_range(reading, (Range){value_of_bson(from), value_of_bson(cut)});
            bson_destroy(from);
            from = g_steal_pointer(&cut);
        }
    }
    read_range(reading, (Range){value_of_bson(from), POSITION_OPEN});
    assert_int_equal(reading->seen, reading->expected->len);
}

static void ranges_add_up_to_the_servers_sort(Fixture *fixture) {
    g_setenv("CHUNKLINE_MONGO_URI", db_test_uri(), true);
    Error error = {};
    assert_true(connections_load("scan-test", &error));
    for (int round = 0; round < ROUNDS; round++) {
        g_autoptr(GRand) random = g_rand_new_with_seed((guint32)round);
        fill(fixture, random, round);
        const char *query = random_chance(random, 30) ? "{'n': {'$not': {'$mod': [5, 0]}}}" : "{}";
        g_autoptr(bson_t) filter = json("%s", query);
        g_autoptr(bson_t) index =
            json("{'name': 'chosen', 'key': {%s}}", INDEXES[round % (int)G_N_ELEMENTS(INDEXES)]);
        g_autoptr(GPtrArray) all = sorted_by_server(fixture, "{}");
        g_autoptr(GPtrArray) expected = sorted_by_server(fixture, query);
        ScanSpec spec = {.connection = connection_named(nullptr, &error),
                         .place = {fixture->db_name, "source", {}},
                         .from = READ_PRIMARY,
                         .filter = value_of_bson(filter),
                         .field = "in.k",
                         .index = value_of_bson(index),
                         .retry_limit = -1};
        read_in_ranges(&(Reading){fixture, random, spec, expected, 0}, all, 0);
        read_in_ranges(&(Reading){fixture, random, spec, expected, 0}, all, CUTS);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {END_TO_END(ranges_add_up_to_the_servers_sort)};
    return RUN_END_TO_END(tests);
}
