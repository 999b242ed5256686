// A peer for grouping: each day of the generated ledger on its own, on parallel connections. With stages, the
// server runs them and merges the results into `target`. With none, the entries are only read, which is the
// floor.
#include "tests/support/database.h"
#include "tests/support/driver.h"
#include "tests/support/give_up.h"
#include "tests/support/ledger.h"
#include "tests/support/testing.h"

#include <stdatomic.h>

typedef struct {
    const char *uri;
    const char *stages; // or nullptr
    atomic_int next_day;
} Days;

static mongoc_cursor_t *open_day(mongoc_collection_t *source, const char *stages, int day) {
    g_autofree char *filter = g_strdup_printf(
        "{'at': {'$gte': {'$date': %" PRId64 "}, '$lt': {'$date': %" PRId64 "}}}",
        LEDGER_START_MS + (day * LEDGER_DAY_MS), LEDGER_START_MS + ((day + 1) * LEDGER_DAY_MS));
    if (!stages) {
        g_autoptr(bson_t) query = json("%s", filter);
        return mongoc_collection_find_with_opts(source, query, nullptr, nullptr);
    }
    g_autoptr(bson_t) pipeline =
        json("{'pipeline': [{'$match': %s}, %s, {'$merge': {'into': 'target', 'whenMatched': 'fail'}}]}",
             filter, stages);
    g_autoptr(bson_t) options = json("{'writeConcern': {'w': 'majority', 'j': true}}");
    return mongoc_collection_aggregate(source, MONGOC_QUERY_NONE, pipeline, options, nullptr);
}

static void *take_days(void *shared) {
    Days *days = shared;
    g_autoptr(mongoc_client_t) client = db_connect(days->uri);
    g_autoptr(mongoc_collection_t) source = mongoc_client_get_collection(client, "bench", "source");
    for (int day = days->next_day++; day < LEDGER_DAYS; day = days->next_day++) {
        g_autoptr(mongoc_cursor_t) cursor = open_day(source, days->stages, day);
        while (db_next(cursor)) {
        }
    }
    return nullptr;
}

int main(int count, char **arguments) {
    if (count != 2 && count != 3) {
        give_up("usage: per_day URI [STAGES]");
    }
    mongoc_init();
    Days days = {.uri = arguments[1], .stages = arguments[2]};
    g_autoptr(GPtrArray) threads = g_ptr_array_new();
    // One more than the cores, so that none is idle while a day waits for the journal.
    for (unsigned index = 0; index <= g_get_num_processors(); index++) {
        g_ptr_array_add(threads, g_thread_new("day", take_days, &days));
    }
    for (unsigned index = 0; index < threads->len; index++) {
        g_thread_join(threads->pdata[index]);
    }
    return EXIT_SUCCESS;
}
