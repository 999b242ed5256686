#include "broker/server.h"

#include "broker/census.h"
#include "shared/base/clock.h"
#include "shared/metrics/health.h"
#include "shared/metrics/registry.h"
#include "shared/node/stop.h"

// A refused peer tries again several times a second.
constexpr int64_t REFUSAL_LOG_INTERVAL_MS = 10'000;

typedef enum {
    REFUSED_SECRET,
    REFUSED_PROTOCOL,
    REFUSED_VERSION,
    REFUSED_SIZE,
    REFUSAL_KINDS
} Refusal;

static const char *const REFUSAL_NAMES[REFUSAL_KINDS] = {"secret", "protocol", "version", "size"};

typedef struct {
    const Listener *listener;
    Dispatch *dispatch;
    Vitals *vitals;
    GBytes *census; // the answer to every roll call until the next tick, or nullptr
    Message received;
    GArray *gone; // PeerIds that a send did not find
    // Leases run on a clock that ticks with the heartbeats, so a broker that was frozen blames nobody.
    int64_t lease_clock;
    int64_t quiet_until[REFUSAL_KINDS];
} Server;

static void send_to_peer(void *context, PeerId to, const Header *header) {
    Server *server = context;
    bool forwarded = header->type == MESSAGE_WORK || header->type == MESSAGE_RESULT;
    Message message = forwarded ? server->received : (Message){};
    message.header = *header;
    census_count_sent(&message);
    if (to != NO_PEER && socket_send(server->listener->socket, to, &message) == SEND_PEER_GONE) {
        g_array_append_val(server->gone, to);
    }
}

static void log_peer([[maybe_unused]] void *context, PeerChange change, bool is_worker, const char *name) {
    static const char *const EVENTS[] = {
        [PEER_JOINED] = "joined", [PEER_LEFT] = "left", [PEER_LOST] = "lost"};
    if (is_worker && change == PEER_LOST) {
        metric_add(METRIC_BROKER_WORKERS_LOST, LABELS(), 1);
    }
    g_autofree char *event = g_strconcat(is_worker ? "worker." : "reader.", EVENTS[change], nullptr);
    g_autofree char *peer = g_utf8_make_valid(name, -1);
    log_event(change == PEER_LOST ? LOG_LEVEL_WARN : LOG_LEVEL_INFO, event, nullptr,
              BCON_NEW("peer", BCON_UTF8(peer)), "%s %s", peer,
              change == PEER_LOST ? "hung up or went silent" : EVENTS[change]);
}

static void log_refusal(Server *server, Refusal kind, const char *reason) {
    metric_add(METRIC_BROKER_REFUSALS, LABELS(REFUSAL_NAMES[kind]), 1);
    if (server->lease_clock >= server->quiet_until[kind]) {
        server->quiet_until[kind] = server->lease_clock + REFUSAL_LOG_INTERVAL_MS;
        LOG_WARNING_EVENT("peer.refused", nullptr, nullptr, "refused a peer: %s", reason);
    }
}

static bool is_oversized(GBytes *frame) {
    return frame && g_bytes_get_size(frame) > MAX_FRAME_BYTES;
}

// The header goes on alone, so that the unit fails rather than come again for ever.
static void drop_oversized_frames(Server *server) {
    if (is_oversized(server->received.body) || is_oversized(server->received.items)) {
        g_autofree char *reason =
            g_strdup_printf("it sent a frame of more than %zu MiB", MAX_FRAME_BYTES >> 20);
        log_refusal(server, REFUSED_SIZE, reason);
        message_release(&server->received);
    }
}

static void answer_roll_call(Server *server, PeerId from) {
    if (!server->census) {
        server->census = census_of_workers(server->dispatch);
    }
    socket_send(server->listener->socket, from,
                &(Message){.header.type = MESSAGE_ROLL_CALL, .body = server->census});
}

static void serve(Server *server, PeerId from) {
    const Header *header = &server->received.header;
    if (from == NO_PEER || header->type == MESSAGE_UNREADABLE) {
        log_refusal(server, REFUSED_PROTOCOL, "its message is not in Chunkline's protocol");
    } else if (header->type == MESSAGE_OTHER_VERSION) {
        g_autofree char *reason =
            g_strdup_printf("it speaks protocol version %" PRIu64 " and this broker version %" PRIu64,
                            header->version, PROTOCOL_VERSION);
        log_refusal(server, REFUSED_VERSION, reason);
        send_to_peer(server, from, &(Header){.type = MESSAGE_BROKER_ALIVE});
    } else if (header->type == MESSAGE_ROLL_CALL) {
        answer_roll_call(server, from);
    } else {
        drop_oversized_frames(server);
        dispatch_receive(server->dispatch, from, header, server->lease_clock);
        if (header->type == MESSAGE_WORKER_ALIVE) {
            dispatch_introduce(server->dispatch, from, server->received.body);
        }
    }
    message_release(&server->received);
}

static void tick(Server *server) {
    server->lease_clock += HEARTBEAT_MS;
    dispatch_tick(server->dispatch, server->lease_clock);
    g_clear_pointer(&server->census, g_bytes_unref);
    census_measure(server->dispatch);
    vitals_beat(server->vitals, true);
    while (socket_next_event(server->listener->refusals)) {
        log_refusal(server, REFUSED_SECRET,
                    "it does not have this broker's CHUNKLINE_SECRET, or is not a Chunkline node");
    }
}

// Only once its last messages are read, as one of them may be a result or a goodbye.
static void drop_gone_peers(Server *server) {
    for (guint index = 0; index < server->gone->len; index++) {
        dispatch_disconnected(server->dispatch, g_array_index(server->gone, PeerId, index),
                              server->lease_clock);
    }
    g_array_set_size(server->gone, 0);
}

void server_run(const Listener *listener, const Settings *settings) {
    g_autoptr(GArray) gone = g_array_new(false, false, sizeof(PeerId));
    g_autoptr(Vitals) vitals = vitals_new();
    vitals_beat(vitals, true);
    for (Refusal kind = 0; kind < REFUSAL_KINDS; kind++) {
        metric_add(METRIC_BROKER_REFUSALS, LABELS(REFUSAL_NAMES[kind]), 0);
    }
    Server server = {.listener = listener, .vitals = vitals, .gone = gone};
    g_autoptr(Dispatch) dispatch =
        dispatch_new((DispatchOutput){send_to_peer, log_peer, &server}, settings->lease_ms);
    server.dispatch = dispatch;
    int64_t tick_due = clock_ms() + HEARTBEAT_MS;
    while (!stop_requested()) {
        int64_t now = clock_ms();
        PeerId from = NO_PEER;
        if (now >= tick_due) {
            tick_due = now + HEARTBEAT_MS;
            tick(&server);
        } else if (socket_receive(listener->socket, &from, &server.received)) {
            serve(&server, from);
        } else {
            drop_gone_peers(&server);
            zmq_poll(&(zmq_pollitem_t){.socket = zsock_resolve(listener->socket), .events = ZMQ_POLLIN}, 1,
                     tick_due - now);
        }
    }
    g_bytes_unref(server.census);
}
