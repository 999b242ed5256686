#include "broker/placement.h"

// One chunk a thread waits on the worker, which hides the network's delay.
constexpr uint64_t UNITS_PER_THREAD = 2;

static bool has_room(const Peer *worker, const Unit *unit) {
    if (!worker->units.head) {
        return true;
    }
    const Unit *first = worker->units.head->data;
    uint64_t slots = worker->heartbeat.threads * (unit->offer.flags & UNIT_NO_QUEUE ? 1 : UNITS_PER_THREAD);
    return !((first->offer.flags | unit->offer.flags) & UNIT_ALONE) && worker->units.length < slots &&
           worker->bytes + unit->offer.bytes <= worker->heartbeat.bytes;
}

static bool less_busy(const Peer *worker, const Peer *other) {
    return worker->units.length * other->heartbeat.threads < other->units.length * worker->heartbeat.threads;
}

// With no unit, room does not matter.
static Peer *least_busy_worker(const GPtrArray *workers, uint64_t round, const Unit *unit) {
    Peer *best = nullptr;
    for (guint index = 0; index < workers->len; index++) {
        Peer *worker = workers->pdata[index];
        if (worker->heartbeat.threads > 0 && worker->passed_over != round &&
            (!best || less_busy(worker, best)) && (!unit || has_room(worker, unit))) {
            best = worker;
        }
    }
    return best;
}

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

bool placement_next(const GPtrArray *readers, const GPtrArray *workers, uint64_t round, Peer **reader,
                    Peer **worker) {
    while ((*reader = least_served_reader(readers, round))) {
        *worker = least_busy_worker(workers, round, g_queue_peek_head(&(*reader)->units));
        if (*worker) {
            return true;
        }
        // One worker is left to empty for this unit, or other jobs' small ones would overtake it for ever.
        Peer *reserved = least_busy_worker(workers, round, nullptr);
        if (!reserved) {
            break;
        }
        reserved->passed_over = round;
        (*reader)->passed_over = round;
    }
    return false;
}

const Unit *placement_misplaced(const GPtrArray *workers) {
    const Peer *idlest = least_busy_worker(workers, UINT64_MAX, nullptr);
    if (!idlest || idlest->units.length >= idlest->heartbeat.threads) {
        return nullptr;
    }
    for (guint index = 0; index < workers->len; index++) {
        Peer *worker = workers->pdata[index];
        const Unit *last = g_queue_peek_tail(&worker->units);
        if (last && worker->heartbeat.threads > 0 && worker->units.length > worker->heartbeat.threads &&
            last->state == UNIT_RUNNING && has_room(idlest, last)) {
            return last;
        }
    }
    return nullptr;
}
