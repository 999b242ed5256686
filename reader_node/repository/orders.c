// Each kind of order is one field of `orders`, and one line of `obey`.
#include "reader_node/repository/orders.h"

#include "shared/base/threads.h"
#include "shared/node/log.h"
#include "shared/node/stop.h"

constexpr int64_t POLL_INTERVAL_MS = 500;

struct OrderWatch {
    const Execution *execution;
    Monitor monitor;
    bool ended;
    pthread_t thread;
};

// The order names a term, so that it does not stop a later run too.
static void obey_stop(const Execution *execution, Value order) {
    if (value_integer(order) == lease_term(execution->lease) && !stop_requested()) {
        LogScope scope = {.job = job_name(execution->job), .instance = execution->instance};
        LOG_EVENT("job.stopping", &scope, nullptr, "`chunkline stop` was run; finishing the work in hand");
        stop_request();
    }
}

static void obey(const Execution *execution, Value orders) {
    obey_stop(execution, value_field(orders, "stop"));
}

// One try: a database that is away is the work's to wait for.
static void look(const Execution *execution) {
    Collection instances = execution->repository.instances;
    g_auto(Client) client = client_open(instances.connection);
    g_autoptr(bson_t) filter = BCON_NEW("_id", BCON_UTF8(execution->instance));
    g_autoptr(bson_t) options = BCON_NEW("projection", "{", "orders", BCON_BOOL(true), "}");
    g_autoptr(Cursor) cursor =
        client_find(&client, instances.database, instances.name, filter, options, READ_PRIMARY);
    Value instance = {};
    if (cursor_next(cursor, &instance, &(Error){})) {
        obey(execution, value_field(instance, "orders"));
    }
}

static void *keep_looking(void *argument) {
    OrderWatch *watch = argument;
    while (!monitor_sleep_unless(&watch->monitor, &watch->ended, POLL_INTERVAL_MS)) {
        look(watch->execution);
    }
    return nullptr;
}

OrderWatch *order_watch_new(const Execution *execution) {
    OrderWatch *watch = g_new(OrderWatch, 1);
    *watch = (OrderWatch){.execution = execution, .monitor = MONITOR_INIT};
    watch->thread = thread_start(keep_looking, watch);
    return watch;
}

void order_watch_destroy(OrderWatch *watch) {
    monitor_raise(&watch->monitor, &watch->ended);
    pthread_join(watch->thread, nullptr);
    g_free(watch);
}

bool order_stop(const Execution *visited, bool *running, Error *error) {
    int64_t term = lease_live_term(visited->repository.leases, visited->key, error);
    // The lease may be that of a later instance, or of a replay.
    int64_t matched =
        term <= 0 ? term
                  : store_update(visited->repository.instances,
                                 BCON_NEW("_id", BCON_UTF8(visited->instance), "term", BCON_INT64(term),
                                          "status", BCON_UTF8(status_name(STATUS_STARTED))),
                                 BCON_NEW("$set", "{", "orders.stop", BCON_INT64(term), "}"), UPDATE_MATCHING,
                                 error);
    *running = matched > 0;
    return matched >= 0;
}
