#include "tests/simulation/stand_ins/network.h"

#include "shared/step/assignment.h"
#include "shared/wire/link.h"
#include "shared/wire/socket.h"
#include "tests/simulation/stand_ins/replace.h"
#include "tests/simulation/world/faults.h"
#include "tests/simulation/world/fibers.h"

struct Link {
    Header heartbeat;
    int64_t heartbeat_due;
};

// An inbox holds these in the order of their arrival.
typedef struct {
    Message message;
    Process *from;
    int64_t arrives_at;
    bool is_stray; // later ones do not queue behind it
} Parcel;

static void parcel_destroy(void *parcel) {
    message_release(&((Parcel *)parcel)->message);
    g_free(parcel);
}

void network_clear() {
    for (guint index = 0; index < world.processes->len; index++) {
        g_queue_clear_full(&((Process *)world.processes->pdata[index])->inbox, parcel_destroy);
    }
}

static PeerId id_of(const Process *process) {
    guint index = 0;
    g_ptr_array_find(world.processes, process, &index);
    return index + 1;
}

static bool is_heartbeat(const Header *header) {
    return header->type >= MESSAGE_READER_ALIVE && header->type <= MESSAGE_BROKER_ALIVE;
}

static void trace_message(const char *verb, const Process *peer, const Header *header) {
    static const char *const NAMES[MESSAGE_TYPE_COUNT] = {
        [MESSAGE_GOODBYE] = "GOODBYE", [MESSAGE_OFFER] = "OFFER",       [MESSAGE_WITHDRAW] = "WITHDRAW",
        [MESSAGE_GRANT] = "GRANT",     [MESSAGE_WORK] = "WORK",         [MESSAGE_HOLDING] = "HOLDING",
        [MESSAGE_RESULT] = "RESULT",   [MESSAGE_RETURNED] = "RETURNED", [MESSAGE_RECALL] = "RECALL",
        [MESSAGE_LOST] = "LOST"};
    TRACE("%s %s: %s, ticket %" PRId64 ".%" PRId64 ", attempt %" PRIu64, verb, peer->name,
          NAMES[header->type] ? NAMES[header->type] : "ALIVE", ticket_execution((int64_t)header->unit),
          ticket_unit((int64_t)header->unit), header->attempt);
}

static int by_arrival(const void *queued, const void *added, void *) {
    return ((const Parcel *)queued)->arrives_at <= ((const Parcel *)added)->arrives_at ? -1 : 1;
}

static void post(Process *to, const Message *message, int64_t delay) {
    Parcel *parcel = g_new(Parcel, 1);
    *parcel = (Parcel){message_copy(message), world.process,
                       world.now + 1 + delay + random_below(world.scenario.network_pace), delay > 0};
    for (const GList *entry = to->inbox.head; entry; entry = entry->next) {
        const Parcel *earlier = entry->data;
        if (earlier->from == parcel->from && !earlier->is_stray) {
            parcel->arrives_at = MAX(parcel->arrives_at, earlier->arrives_at);
        }
    }
    g_queue_insert_sorted(&to->inbox, parcel, by_arrival, nullptr);
    fibers_signal(to, parcel->arrives_at);
}

// Heartbeats are so many that they would draw most crashes, to where nothing happens.
static void transmit(Process *to, const Message *message) {
    const Header *header = &message->header;
    if (!(is_heartbeat(header) ? !world.process->crashed : survives()) || !to || !process_is_live(to)) {
        return;
    }
    bool is_faulty = fault_is_due(world.scenario.message_fault_rate);
    if (is_faulty || !is_heartbeat(header)) {
        trace_message("sends to", to, header);
    }
    if (!is_faulty) {
        post(to, message, 0);
        return;
    }
    Fault fault = (Fault)(FAULT_MESSAGE_LOST + random_below(3));
    int64_t delay = fault_strike(fault);
    if (fault == FAULT_MESSAGE_DOUBLED) {
        post(to, message, 0);
    }
    if (fault != FAULT_MESSAGE_LOST) {
        post(to, message, delay);
    }
}

static int64_t next_arrival() {
    const Parcel *parcel = g_queue_peek_head(&world.process->inbox);
    return parcel && !world.process->crashed ? parcel->arrives_at : NEVER;
}

static const Process *receive(Message *message) {
    if (next_arrival() > world.now) {
        return nullptr;
    }
    g_autofree Parcel *parcel = g_queue_pop_head(&world.process->inbox);
    *message = parcel->message;
    if (!is_heartbeat(&message->header)) {
        trace_message("hears from", parcel->from, &message->header);
        survives();
    }
    return parcel->from;
}

static Process *newest_broker() {
    for (guint index = world.processes->len; index-- > 0;) {
        Process *process = world.processes->pdata[index];
        if (process->role == ROLE_OF_BROKER) {
            return process;
        }
    }
    return nullptr;
}

Link *link_new(const Settings *settings, MessageType role, const char *, Error *) {
    Link *link = g_new(Link, 1);
    *link = (Link){.heartbeat = {.type = role, .lease_ms = (uint64_t)settings->lease_ms}};
    g_strlcpy(link->heartbeat.name, world.process->name, sizeof link->heartbeat.name);
    return link;
}

void link_destroy(Link *link) {
    link_send(link, &(Message){.header.type = MESSAGE_GOODBYE});
    g_free(link);
}

const char *link_endpoint(const Link *) {
    return "the simulated network";
}

bool link_is_up(const Link *) {
    return process_is_live(newest_broker());
}

void link_send(Link *, const Message *message) {
    transmit(newest_broker(), message);
}

void link_send_heartbeat(Link *link, uint64_t threads, uint64_t credit_bytes) {
    link->heartbeat.threads = threads;
    link->heartbeat.bytes = credit_bytes;
    link_send(link, &(Message){.header = link->heartbeat});
}

LinkEvent link_wait(Link *link, int, Message *message) {
    while (world.now < link->heartbeat_due) {
        if (receive(message)) {
            return LINK_MESSAGE;
        }
        if (world.process->bell_rung) {
            world.process->bell_rung = false;
            return LINK_BELL;
        }
        fiber_wait(world.process, MIN(link->heartbeat_due, next_arrival()));
    }
    link->heartbeat_due = world.now + (HEARTBEAT_MS * MILLISECOND);
    return LINK_HEARTBEAT_DUE;
}

// A host that vanishes closes no connection, so not every death is noticed.
REPLACE(socket_send);
SendOutcome simulated_socket_send(zsock_t *, PeerId to, const Message *message) {
    Process *peer = world.processes->pdata[to - 1];
    transmit(peer, message);
    return process_is_live(peer) || (peer->crashed && to % 2 == 0) ? SEND_QUEUED : SEND_PEER_GONE;
}

REPLACE(socket_receive);
bool simulated_socket_receive(zsock_t *, PeerId *from, Message *message) {
    const Process *sender = receive(message);
    *from = sender ? id_of(sender) : NO_PEER;
    return sender;
}

REPLACE(socket_next_event);
int simulated_socket_next_event(zsock_t *) {
    return 0;
}

REPLACE(zsock_resolve);
void *simulated_zsock_resolve(void *socket) {
    return socket;
}

REPLACE(zmq_poll);
int simulated_zmq_poll(zmq_pollitem_t *, int, long milliseconds) {
    fiber_wait(world.process, MIN(world.now + (milliseconds * MILLISECOND), next_arrival()));
    return 0;
}
