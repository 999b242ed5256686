// A tournament tree in an array: node n sums up nodes 2n and 2n + 1, and the leaves are the workers.
#include "broker/pool.h"

// One chunk a thread waits on the worker, which hides the network's delay.
constexpr uint64_t UNITS_PER_THREAD = 2;

// Room is one more than the bytes that fit, so that 0 is none at all.
constexpr uint64_t ANY_ROOM = UINT64_MAX;

typedef struct {
    Peer *least_busy;       // nullptr if none takes work
    uint64_t room;          // the most, for a unit that may queue
    uint64_t room_to_start; // and for one that needs a free thread
    uint64_t threads;
} Summary;

struct Pool {
    GPtrArray *workers;
    Summary *tree;
    size_t leaves; // a power of two, and the first one's node
};

Pool *pool_new() {
    Pool *pool = g_new(Pool, 1);
    *pool = (Pool){.workers = g_ptr_array_new(), .tree = g_new0(Summary, 2), .leaves = 1};
    return pool;
}

void pool_destroy(Pool *pool) {
    g_ptr_array_unref(pool->workers);
    g_free(pool->tree);
    g_free(pool);
}

static uint64_t room_of(const Peer *worker, uint64_t units_per_thread) {
    const Header *capacity = &worker->heartbeat;
    if (!worker->units.head) {
        return ANY_ROOM;
    }
    const Unit *first = worker->units.head->data;
    bool is_full = (first->offer.flags & UNIT_ALONE) || worker->bytes > capacity->bytes ||
                   worker->units.length >= capacity->threads * units_per_thread;
    return is_full ? 0 : capacity->bytes - worker->bytes + 1;
}

static Summary summary_of(Peer *worker) {
    return worker && worker->heartbeat.threads > 0 ? (Summary){worker, room_of(worker, UNITS_PER_THREAD),
                                                               room_of(worker, 1), worker->heartbeat.threads}
                                                   : (Summary){};
}

static bool fits(const Summary *summary, const Unit *unit) {
    uint64_t room = unit->offer.flags & UNIT_NO_QUEUE ? summary->room_to_start : summary->room;
    return unit->offer.flags & UNIT_ALONE ? room == ANY_ROOM : room > unit->offer.bytes;
}

bool worker_has_room(const Peer *worker, const Unit *unit) {
    Summary summary = summary_of((Peer *)worker);
    return fits(&summary, unit);
}

// Either may be nullptr, which comes last.
static bool comes_before(const Peer *worker, const Peer *other) {
    if (!worker || !other) {
        return worker;
    }
    uint64_t load = worker->units.length * other->heartbeat.threads;
    uint64_t other_load = other->units.length * worker->heartbeat.threads;
    return load == other_load ? worker->last_turn < other->last_turn : load < other_load;
}

static void refresh(Pool *pool, size_t seat) {
    size_t node = pool->leaves + seat;
    pool->tree[node] = summary_of(seat < pool->workers->len ? pool->workers->pdata[seat] : nullptr);
    for (node /= 2; node > 0; node /= 2) {
        const Summary *left = &pool->tree[2 * node];
        const Summary *right = left + 1;
        pool->tree[node] =
            (Summary){(comes_before(right->least_busy, left->least_busy) ? right : left)->least_busy,
                      MAX(left->room, right->room), MAX(left->room_to_start, right->room_to_start),
                      left->threads + right->threads};
    }
}

void pool_add(Pool *pool, Peer *worker) {
    worker->seat = pool->workers->len;
    g_ptr_array_add(pool->workers, worker);
    size_t first_changed = worker->seat;
    if (worker->seat == pool->leaves) {
        pool->leaves *= 2;
        g_free(pool->tree);
        pool->tree = g_new0(Summary, 2 * pool->leaves);
        first_changed = 0;
    }
    for (size_t seat = first_changed; seat <= worker->seat; seat++) {
        refresh(pool, seat);
    }
}

void pool_remove(Pool *pool, const Peer *worker) {
    guint seat = worker->seat;
    ((Peer *)pool->workers->pdata[pool->workers->len - 1])->seat = seat;
    g_ptr_array_remove_index_fast(pool->workers, seat);
    refresh(pool, pool->workers->len);
    refresh(pool, seat);
}

void pool_update(Pool *pool, const Peer *worker) {
    refresh(pool, worker->seat);
}

const GPtrArray *pool_workers(const Pool *pool) {
    return pool->workers;
}

uint64_t pool_threads(const Pool *pool) {
    return pool->tree[1].threads;
}

bool pool_is_full(const Pool *pool) {
    return pool->tree[1].room == 0;
}

// Leaves out the subtrees that have no room, or nobody better than `best`.
static Peer *search(const Pool *pool, size_t node, uint64_t round, const Unit *unit, Peer *best) {
    const Summary *summary = &pool->tree[node];
    if (!comes_before(summary->least_busy, best) || (unit && !fits(summary, unit))) {
        return best;
    }
    Peer *candidate = summary->least_busy;
    if (candidate->passed_over != round &&
        (!unit || fits(&pool->tree[pool->leaves + candidate->seat], unit))) {
        return candidate;
    }
    return node >= pool->leaves
               ? best
               : search(pool, (2 * node) + 1, round, unit, search(pool, 2 * node, round, unit, best));
}

Peer *pool_least_busy(const Pool *pool, uint64_t round, const Unit *unit) {
    return search(pool, 1, round, unit, nullptr);
}
