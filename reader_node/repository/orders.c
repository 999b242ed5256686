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

static _Atomic double ordered_rate;
static _Atomic double ordered_max_lag;

Throttle ordered_throttle() {
    return (Throttle){ordered_rate, ordered_max_lag};
}

static void obey_throttle(Value order) {
    Throttle throttle = {};
    if (throttle_read(order, &throttle, &(Error){})) {
        ordered_rate = throttle.rate;
        ordered_max_lag = throttle.max_lag;
    }
}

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
    obey_throttle(value_field(orders, "throttle"));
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
    // A resumed instance must not run unchecked until the first look.
    Value known = value_of_bson(execution->newest);
    if (g_strcmp0(value_text(value_field(known, "_id")), execution->instance) == 0) {
        obey(execution, value_field(known, "orders"));
    }
    watch->thread = thread_start(keep_looking, watch);
    return watch;
}

void order_watch_destroy(OrderWatch *watch) {
    monitor_raise(&watch->monitor, &watch->ended);
    pthread_join(watch->thread, nullptr);
    g_free(watch);
}

bool order_throttle(const Execution *visited, const bson_t *changes, Error *error) {
    g_autoptr(bson_t) set = bson_new();
    g_autoptr(bson_t) unset = bson_new();
    FOR_EACH_FIELD (change, value_of_bson(changes)) {
        g_autofree char *path = g_strconcat("orders.throttle.", change.name, nullptr);
        value_append_to(change.value.type == BSON_TYPE_NULL ? unset : set, path, change.value);
    }
    return store_update(visited->repository.instances, BCON_NEW("_id", BCON_UTF8(visited->instance)),
                        BCON_NEW("$set", BCON_DOCUMENT(set), "$unset", BCON_DOCUMENT(unset)), UPDATE_MATCHING,
                        error) >= 0;
}

bool order_read_throttle(const Execution *visited, Throttle *throttle, Error *error) {
    g_autoptr(bson_t) instance = store_find_one(
        visited->repository.instances, BCON_NEW("_id", BCON_UTF8(visited->instance)), nullptr, error);
    return instance &&
           throttle_read(value_at_path(value_of_bson(instance), "orders.throttle"), throttle, error);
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
