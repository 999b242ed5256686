#include "broker/placement.h"

static Peer *least_served_reader(const GPtrArray *readers, uint64_t round) {
    Peer *best = nullptr;
    for (guint index = 0; index < readers->len; index++) {
        Peer *reader = readers->pdata[index];
        if (reader->units.head && reader->passed_over != round &&
            (!best || reader->placed < best->placed ||
             (reader->placed == best->placed && reader->last_turn < best->last_turn))) {
            best = reader;
        }
    }
    return best;
}

bool placement_next(const GPtrArray *readers, const Pool *pool, uint64_t round, Peer **reader,
                    Peer **worker) {
    while (!pool_is_full(pool) && (*reader = least_served_reader(readers, round))) {
        *worker = pool_least_busy(pool, round, g_queue_peek_head(&(*reader)->units));
        if (*worker) {
            return true;
        }
        // One worker is left to empty for this unit, or other jobs' small ones would overtake it for ever.
        Peer *reserved = pool_least_busy(pool, round, nullptr);
        if (!reserved) {
            break;
        }
        reserved->passed_over = round;
        (*reader)->passed_over = round;
    }
    return false;
}

const Unit *placement_misplaced(const Pool *pool) {
    const Peer *idlest = pool_least_busy(pool, UINT64_MAX, nullptr);
    if (!idlest || idlest->units.length >= idlest->heartbeat.threads) {
        return nullptr;
    }
    const GPtrArray *workers = pool_workers(pool);
    for (guint index = 0; index < workers->len; index++) {
        Peer *worker = workers->pdata[index];
        const Unit *last = g_queue_peek_tail(&worker->units);
        if (last && worker->heartbeat.threads > 0 && worker->units.length > worker->heartbeat.threads &&
            last->state == UNIT_RUNNING && worker_has_room(idlest, last)) {
            return last;
        }
    }
    return nullptr;
}
