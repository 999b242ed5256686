#include "reader_node/repository/roster.h"

#include "shared/base/threads.h"
#include "shared/wire/roll_call.h"

// A long list is asked for less often, since every reader of a shared broker asks.
constexpr int64_t INTERVAL_MS = 1000;
constexpr int64_t INTERVAL_MS_PER_WORKER = 10;
// The end of the job may have to wait this long.
constexpr int64_t PATIENCE_MS = 100;
constexpr int MISSES_OF_A_DEAD_BROKER = 3;

struct RosterKeeper {
    const Execution *execution;
    Monitor monitor;
    bool ended;
    pthread_t thread;
};

// A database that is away is the work's to give up on.
static bool store(const Execution *execution, const bson_t *workers) {
    return store_update(execution->repository.leases,
                        BCON_NEW("_id", BCON_UTF8(execution->key), "term", BCON_INT64(execution->term)),
                        BCON_NEW("$set", "{", "instance", BCON_UTF8(execution->instance), "workers",
                                 BCON_ARRAY(workers), "}"),
                        UPDATE_MATCHING, &(Error){}) >= 0;
}

static void *keep(void *argument) {
    RosterKeeper *keeper = argument;
    g_autoptr(RollCall) call = roll_call_new(keeper->execution->settings, &(Error){});
    g_autoptr(bson_t) stored = bson_new();
    int misses = 0;
    while (call && !monitor_sleep_unless(&keeper->monitor, &keeper->ended,
                                         INTERVAL_MS + (bson_count_keys(stored) * INTERVAL_MS_PER_WORKER))) {
        g_autoptr(bson_t) workers = roll_call_ask(call, PATIENCE_MS);
        misses = workers ? 0 : misses + 1;
        if (misses >= MISSES_OF_A_DEAD_BROKER) {
            workers = bson_new();
        }
        if (workers && !bson_equal(workers, stored) && store(keeper->execution, workers)) {
            bson_destroy(stored);
            stored = g_steal_pointer(&workers);
        }
    }
    return nullptr;
}

RosterKeeper *roster_keeper_new(const Execution *execution) {
    RosterKeeper *keeper = g_new(RosterKeeper, 1);
    *keeper = (RosterKeeper){.execution = execution, .monitor = MONITOR_INIT};
    keeper->thread = thread_start(keep, keeper);
    return keeper;
}

void roster_keeper_destroy(RosterKeeper *keeper) {
    monitor_raise(&keeper->monitor, &keeper->ended);
    pthread_join(keeper->thread, nullptr);
    g_free(keeper);
}

bson_t *rosters_read(const Repository *repository, Error *error) {
    g_autoptr(GPtrArray) leases =
        store_find(repository->leases, BCON_NEW("$expr", "{", "$gte", "[", "$expires_at", "$$NOW", "]", "}"),
                   nullptr, error);
    bson_t *rosters = leases ? bson_new() : nullptr;
    for (guint index = 0; leases && index < leases->len; index++) {
        Value lease = value_of_bson(leases->pdata[index]);
        const char *instance = value_text(value_field(lease, "instance"));
        if (instance) {
            value_append_to(rosters, instance, value_field(lease, "workers"));
        }
    }
    return rosters;
}
