#include "broker/dispatch.h"

#include "broker/placement.h"

struct Dispatch {
    DispatchOutput output;
    int64_t lease_ms;
    GHashTable *peers; // by id; owns them
    GHashTable *units; // by reader and unit; owns them
    GPtrArray *readers;
    Pool *workers;
    uint64_t turns;
};

static guint hash_unit(const void *key) {
    const Header *header = key;
    return (guint)(header->reader + header->unit);
}

static gboolean same_unit(const void *left, const void *right) {
    const Header *one = left;
    const Header *other = right;
    return one->reader == other->reader && one->unit == other->unit;
}

static void free_peer(void *peer) {
    g_queue_clear(&((Peer *)peer)->units);
    g_free(peer);
}

Dispatch *dispatch_new(DispatchOutput output, int64_t lease_ms) {
    Dispatch *dispatch = g_new(Dispatch, 1);
    *dispatch = (Dispatch){.output = output,
                           .lease_ms = lease_ms,
                           .peers = g_hash_table_new_full(g_int64_hash, g_int64_equal, nullptr, free_peer),
                           .units = g_hash_table_new_full(hash_unit, same_unit, nullptr, g_free),
                           .readers = g_ptr_array_new(),
                           .workers = pool_new()};
    return dispatch;
}

void dispatch_destroy(Dispatch *dispatch) {
    g_hash_table_unref(dispatch->peers);
    g_hash_table_unref(dispatch->units);
    g_ptr_array_unref(dispatch->readers);
    pool_destroy(dispatch->workers);
    g_free(dispatch);
}

static void tell(const Dispatch *dispatch, PeerId to, Header header) {
    dispatch->output.send(dispatch->output.context, to, &header);
}

static Peer *find_peer(const Dispatch *dispatch, PeerId id) {
    return g_hash_table_lookup(dispatch->peers, &id);
}

static void forget_unit(Dispatch *dispatch, Unit *unit) {
    Peer *reader = find_peer(dispatch, unit->offer.reader);
    if (unit->worker) {
        g_queue_remove(&unit->worker->units, unit);
        unit->worker->bytes -= unit->offer.bytes;
        pool_update(dispatch->workers, unit->worker);
    }
    if (reader && unit->worker) {
        reader->placed--;
    } else if (reader) {
        g_queue_remove(&reader->units, unit);
    }
    g_hash_table_remove(dispatch->units, &unit->offer);
}

// The reader owns the unit, so it is the reader that offers it again.
static void give_back(Dispatch *dispatch, Unit *unit, MessageType reason) {
    if (unit->state == UNIT_RUNNING) {
        tell(dispatch, unit->offer.reader, header_about(&unit->offer, reason));
    }
    forget_unit(dispatch, unit);
}

static void place_units(Dispatch *dispatch, int64_t now) {
    uint64_t round = ++dispatch->turns;
    Peer *reader = nullptr;
    Peer *worker = nullptr;
    while (placement_next(dispatch->readers, dispatch->workers, round, &reader, &worker)) {
        Unit *unit = g_queue_pop_head(&reader->units);
        *unit = (Unit){.offer = unit->offer, .state = UNIT_GRANTED, .worker = worker, .heard_at = now};
        g_queue_push_tail(&worker->units, unit);
        worker->bytes += unit->offer.bytes;
        reader->placed++;
        reader->last_turn = worker->last_turn = ++dispatch->turns;
        pool_update(dispatch->workers, worker);
        tell(dispatch, reader->id, header_about(&unit->offer, MESSAGE_GRANT));
    }
}

static void remove_worker(Dispatch *dispatch, Peer *worker, PeerChange change) {
    while (worker->units.head) {
        // A worker answers all that it has started before it says goodbye.
        give_back(dispatch, worker->units.head->data, change == PEER_LEFT ? MESSAGE_RETURNED : MESSAGE_LOST);
    }
    pool_remove(dispatch->workers, worker);
}

static void remove_reader(Dispatch *dispatch, Peer *reader) {
    g_autoptr(GList) units = g_hash_table_get_values(dispatch->units);
    for (GList *entry = units; entry; entry = entry->next) {
        Unit *unit = entry->data;
        if (unit->offer.reader == reader->id && unit->state != UNIT_RUNNING) {
            forget_unit(dispatch, unit);
        }
    }
    g_ptr_array_remove(dispatch->readers, reader);
}

static void remove_peer(Dispatch *dispatch, Peer *peer, PeerChange change) {
    dispatch->output.peer_changed(dispatch->output.context, change, peer->is_worker, peer->heartbeat.name);
    if (peer->is_worker) {
        remove_worker(dispatch, peer, change);
    } else {
        remove_reader(dispatch, peer);
    }
    g_hash_table_remove(dispatch->peers, &peer->id);
}

static Header own_heartbeat(const Dispatch *dispatch) {
    return (Header){.type = MESSAGE_BROKER_ALIVE, .threads = pool_threads(dispatch->workers)};
}

static void add_reader(Dispatch *dispatch, Peer *reader) {
    // One that was given up for dead may still have units running.
    g_autoptr(GList) units = g_hash_table_get_values(dispatch->units);
    for (const GList *entry = units; entry; entry = entry->next) {
        reader->placed += ((const Unit *)entry->data)->offer.reader == reader->id;
    }
    g_ptr_array_add(dispatch->readers, reader);
}

static void add_peer(Dispatch *dispatch, PeerId id, const Header *heartbeat, int64_t now) {
    Peer *peer = g_new(Peer, 1);
    *peer = (Peer){.id = id,
                   .is_worker = heartbeat->type == MESSAGE_WORKER_ALIVE,
                   .heartbeat = *heartbeat,
                   .heard_at = now};
    g_hash_table_insert(dispatch->peers, &peer->id, peer);
    if (peer->is_worker) {
        pool_add(dispatch->workers, peer);
    } else {
        add_reader(dispatch, peer);
    }
    dispatch->output.peer_changed(dispatch->output.context, PEER_JOINED, peer->is_worker, heartbeat->name);
    tell(dispatch, id, own_heartbeat(dispatch));
}

// Oldest first, because the oldest holds the checkpoint back. Most offers are of the newest.
static void queue_offer(Peer *reader, Unit *unit) {
    GList *older = reader->units.tail;
    while (older && ((const Unit *)older->data)->offer.unit > unit->offer.unit) {
        older = older->prev;
    }
    g_queue_insert_after(&reader->units, older, unit);
}

static void hear_reader(Dispatch *dispatch, Peer *reader, Header header, int64_t now) {
    header.reader = reader->id;
    Unit *unit = g_hash_table_lookup(dispatch->units, &header);
    if (header.type == MESSAGE_OFFER && !unit) {
        unit = g_new(Unit, 1);
        *unit = (Unit){.offer = header};
        g_hash_table_insert(dispatch->units, &unit->offer, unit);
        queue_offer(reader, unit);
    } else if (header.type == MESSAGE_WITHDRAW && unit && unit->state != UNIT_RUNNING) {
        forget_unit(dispatch, unit);
    } else if (header.type == MESSAGE_RECALL && unit && unit->state == UNIT_RUNNING) {
        tell(dispatch, unit->worker->id, header);
    } else if (header.type == MESSAGE_WORK && unit && unit->state == UNIT_GRANTED) {
        unit->state = UNIT_RUNNING;
        unit->offer.attempt = header.attempt;
        unit->heard_at = now;
        tell(dispatch, unit->worker->id, header);
    } else if (header.type == MESSAGE_WORK && !unit) {
        tell(dispatch, reader->id, header_about(&header, MESSAGE_RETURNED));
    }
}

static void hear_worker(Dispatch *dispatch, const Peer *worker, PeerId from, const Header *header,
                        int64_t now) {
    Unit *unit = g_hash_table_lookup(dispatch->units, header);
    bool current = unit && unit->state == UNIT_RUNNING && unit->worker == worker &&
                   unit->offer.attempt == header->attempt;
    if (header->type == MESSAGE_HOLDING && current) {
        unit->heard_at = now;
        if (header->items > 0) {
            tell(dispatch, header->reader, *header);
        }
    } else if (header->type == MESSAGE_HOLDING) {
        tell(dispatch, from, header_about(header, MESSAGE_RECALL));
    } else {
        // A late result is still true, and the reader knows which attempts are stale.
        tell(dispatch, header->reader, *header);
        if (current) {
            forget_unit(dispatch, unit);
        }
    }
}

void dispatch_receive(Dispatch *dispatch, PeerId from, const Header *header, int64_t now) {
    Peer *peer = find_peer(dispatch, from);
    if (peer) {
        peer->heard_at = now;
    }
    switch (header->type) {
    case MESSAGE_READER_ALIVE:
    case MESSAGE_WORKER_ALIVE:
        if (peer) {
            peer->heartbeat = *header;
        } else {
            add_peer(dispatch, from, header, now);
        }
        if (peer && peer->is_worker) {
            pool_update(dispatch->workers, peer);
        }
        break;
    case MESSAGE_GOODBYE:
        if (peer) {
            remove_peer(dispatch, peer, PEER_LEFT);
        }
        break;
    case MESSAGE_OFFER:
    case MESSAGE_WITHDRAW:
    case MESSAGE_RECALL:
    case MESSAGE_WORK:
        if (peer && !peer->is_worker) {
            hear_reader(dispatch, peer, *header, now);
        }
        break;
    case MESSAGE_HOLDING:
    case MESSAGE_RESULT:
    case MESSAGE_RETURNED:
    case MESSAGE_LOST:
        hear_worker(dispatch, peer, from, header, now);
        break;
    default:
        return;
    }
    if (header->type != MESSAGE_HOLDING) {
        place_units(dispatch, now);
    }
}

void dispatch_disconnected(Dispatch *dispatch, PeerId id, int64_t now) {
    Peer *peer = find_peer(dispatch, id);
    if (peer) {
        remove_peer(dispatch, peer, PEER_LOST);
        place_units(dispatch, now);
    }
}

void dispatch_introduce(Dispatch *dispatch, PeerId id, GBytes *body) {
    Peer *peer = find_peer(dispatch, id);
    if (peer && !peer->introduction.pid) {
        peer->introduction = introduction_decode(body);
    }
}

const Pool *dispatch_workers(const Dispatch *dispatch) {
    return dispatch->workers;
}

const GPtrArray *dispatch_readers(const Dispatch *dispatch) {
    return dispatch->readers;
}

static bool lease_ended(const Dispatch *dispatch, const Peer *peer, int64_t heard_at, int64_t now) {
    return now - heard_at > MIN(dispatch->lease_ms, (int64_t)peer->heartbeat.lease_ms);
}

void dispatch_tick(Dispatch *dispatch, int64_t now) {
    Header heartbeat = own_heartbeat(dispatch);
    g_autoptr(GList) peers = g_hash_table_get_values(dispatch->peers);
    for (GList *entry = peers; entry; entry = entry->next) {
        Peer *peer = entry->data;
        if (lease_ended(dispatch, peer, peer->heard_at, now)) {
            remove_peer(dispatch, peer, PEER_LOST);
        } else {
            tell(dispatch, peer->id, heartbeat);
        }
    }
    g_autoptr(GList) units = g_hash_table_get_values(dispatch->units);
    for (GList *entry = units; entry; entry = entry->next) {
        Unit *unit = entry->data;
        if (unit->worker && lease_ended(dispatch, unit->worker, unit->heard_at, now)) {
            give_back(dispatch, unit, MESSAGE_LOST);
        }
    }
    place_units(dispatch, now);
    const Unit *misplaced = placement_misplaced(dispatch->workers);
    if (misplaced) {
        tell(dispatch, misplaced->worker->id, header_about(&misplaced->offer, MESSAGE_RECALL));
    }
}
