#include "broker/census.h"

#include "shared/metrics/registry.h"

GBytes *census_of_workers(const Dispatch *dispatch) {
    const GPtrArray *peers = pool_workers(dispatch_workers(dispatch));
    g_autoptr(bson_t) body = bson_new();
    bson_t workers;
    BSON_APPEND_ARRAY_BEGIN(body, "workers", &workers);
    for (guint index = 0; index < peers->len; index++) {
        const Peer *peer = peers->pdata[index];
        g_autofree char *key = g_strdup_printf("%u", index);
        g_autofree char *id = g_strdup_printf("%" PRIx64, peer->id);
        g_autoptr(bson_t) worker = introduction_to_bson(&peer->introduction);
        BCON_APPEND(worker, "id", BCON_UTF8(id), "threads", BCON_INT64((int64_t)peer->heartbeat.threads),
                    "units", BCON_INT64(peer->units.length));
        BSON_APPEND_DOCUMENT(&workers, key, worker);
    }
    bson_append_array_end(body, &workers);
    return g_bytes_new(bson_get_data(body), body->len);
}

static double units_of(const GPtrArray *peers) {
    double units = 0;
    for (guint index = 0; index < peers->len; index++) {
        units += ((const Peer *)peers->pdata[index])->units.length;
    }
    return units;
}

void census_measure(const Dispatch *dispatch) {
    const Pool *pool = dispatch_workers(dispatch);
    metric_set(METRIC_BROKER_WORKERS, LABELS(), pool_workers(pool)->len);
    metric_set(METRIC_BROKER_THREADS, LABELS(), (double)pool_threads(pool));
    metric_set(METRIC_BROKER_UNITS_PLACED, LABELS(), units_of(pool_workers(pool)));
    metric_set(METRIC_BROKER_READERS, LABELS(), dispatch_readers(dispatch)->len);
    metric_set(METRIC_BROKER_UNITS_WAITING, LABELS(), units_of(dispatch_readers(dispatch)));
}

void census_count_sent(const Message *message) {
    if (message->items) {
        metric_add(METRIC_BROKER_BYTES, LABELS(), (double)g_bytes_get_size(message->items));
    }
    if (message->header.type == MESSAGE_RESULT) {
        metric_add(METRIC_BROKER_RESULTS, LABELS(), 1);
    } else if (message->header.type == MESSAGE_LOST) {
        metric_add(METRIC_BROKER_UNITS_LOST, LABELS(), 1);
    }
}
