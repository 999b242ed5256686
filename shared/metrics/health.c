#include "shared/metrics/health.h"

#include "shared/base/clock.h"
#include "shared/base/threads.h"
#include "shared/node/stop.h"

struct Vitals {
    int64_t beat_at;
    bool connected;
};

static Monitor monitor = MONITOR_INIT;
static GQueue loops; // of Vitals

Vitals *vitals_new() {
    Vitals *vitals = g_new(Vitals, 1);
    *vitals = (Vitals){.beat_at = clock_ms()};
    LOCKED(&monitor);
    g_queue_push_tail(&loops, vitals);
    return vitals;
}

void vitals_destroy(Vitals *vitals) {
    LOCKED(&monitor);
    g_queue_remove(&loops, vitals);
    g_free(vitals);
}

void vitals_beat(Vitals *vitals, bool connected) {
    LOCKED(&monitor);
    *vitals = (Vitals){clock_ms(), connected};
}

Health health_check(Node node, int64_t lease_ms) {
    static const char STALLED[] = "the node's loop has stood still for longer than the lease";
    LOCKED(&monitor);
    bool connected = true;
    for (const GList *entry = loops.head; entry; entry = entry->next) {
        const Vitals *vitals = entry->data;
        if (clock_ms() - vitals->beat_at > lease_ms) {
            return (Health){STALLED, STALLED};
        }
        connected = connected && vitals->connected;
    }
    if (stop_requested()) {
        return (Health){.unready = "stopping"};
    }
    if (!loops.head && node != NODE_READER) {
        return (Health){.unready = "starting"};
    }
    return (Health){.unready = connected ? nullptr : "waiting for the broker"};
}
