#include "shared/wire/link.h"

#include "shared/base/clock.h"
#include "shared/base/threads.h"
#include "shared/wire/introduction.h"
#include "shared/wire/security.h"
#include "shared/wire/socket.h"

constexpr int64_t NOTICED_SILENCE_MS = 4 * HEARTBEAT_MS;
constexpr int64_t REMINDER_MS = 30'000;

struct Link {
    const Settings *settings;
    char *endpoint;
    PeerId self;
    Header heartbeat;
    GBytes *introduction; // a worker's
    zsock_t *socket;
    zsock_t *watcher;
    int64_t heartbeat_due;
    bool heartbeat_unsent;
    // Silence is counted in our own heartbeats, so that time spent frozen is not held against the broker.
    int64_t silence_ms;
    bool up;
    int hang_ups; // since the broker last spoke
    uint64_t other_version;
};

static void connect_socket(Link *link) {
    link->socket = socket_new(ZMQ_DEALER, link->endpoint);
    socket_identify(link->socket, link->self);
    zsock_set_immediate(link->socket, 1);
    zsock_set_reconnect_ivl(link->socket, 2);
    zsock_set_reconnect_ivl_max(link->socket, HEARTBEAT_MS);
    security_protect_client(link->socket, link->endpoint, link->settings->secret);
    link->watcher = socket_watch(link->socket, ZMQ_EVENT_DISCONNECTED);
    zsock_connect(link->socket, "%s", link->endpoint);
}

Link *link_new(const Settings *settings, MessageType role, const char *name, Error *error) {
    char *endpoint = security_client_endpoint(settings, error);
    if (!endpoint) {
        return nullptr;
    }
    Link *link = g_new(Link, 1);
    *link = (Link){.settings = settings,
                   .endpoint = endpoint,
                   .self = peer_id_new(),
                   .heartbeat = {.type = role, .lease_ms = (uint64_t)settings->lease_ms},
                   .introduction = role == MESSAGE_WORKER_ALIVE ? introduction_encode_own() : nullptr};
    g_snprintf(link->heartbeat.name, sizeof link->heartbeat.name, "%.40s@%.40s:%d", name, g_get_host_name(),
               getpid());
    connect_socket(link);
    return link;
}

void link_destroy(Link *link) {
    link_send(link, &(Message){.header.type = MESSAGE_GOODBYE});
    socket_close_watched(&link->socket, &link->watcher);
    g_bytes_unref(link->introduction);
    g_free(link->endpoint);
    g_free(link);
}

const char *link_endpoint(const Link *link) {
    return link->endpoint;
}

bool link_is_up(const Link *link) {
    return link->up;
}

void link_send(Link *link, const Message *message) {
    socket_send(link->socket, NO_PEER, message);
}

void link_send_heartbeat(Link *link, uint64_t threads, uint64_t credit_bytes) {
    link->heartbeat.threads = threads;
    link->heartbeat.bytes = credit_bytes;
    link->heartbeat_unsent =
        socket_send(link->socket, NO_PEER,
                    &(Message){.header = link->heartbeat, .body = link->introduction}) != SEND_QUEUED;
}

static void explain_silence(const Link *link) {
    if (link->other_version) {
        LOG_ERROR_EVENT("broker.waiting", nullptr, nullptr,
                        "the broker at %s speaks protocol version %" PRIu64 " and this node version %" PRIu64
                        "; run the same release on every node",
                        link->endpoint, link->other_version, PROTOCOL_VERSION);
    } else if (link->hang_ups > 1) {
        LOG_ERROR_EVENT(
            "broker.waiting", nullptr, nullptr,
            "the broker at %s hangs up on this node; check that both have the same CHUNKLINE_SECRET",
            link->endpoint);
    } else {
        LOG_WARNING_EVENT("broker.waiting", nullptr, nullptr, "waiting for a broker at %s", link->endpoint);
    }
}

static void count_silence(Link *link) {
    while (socket_next_event(link->watcher)) {
        link->hang_ups++;
    }
    link->silence_ms += HEARTBEAT_MS;
    if (link->silence_ms % REMINDER_MS == NOTICED_SILENCE_MS + HEARTBEAT_MS) {
        link->up = false;
        explain_silence(link);
    }
    // TCP takes many minutes to give up on a host that vanished, and ZeroMQ never retries after a refusal.
    if (link->silence_ms % (link->settings->lease_ms + NOTICED_SILENCE_MS) < HEARTBEAT_MS) {
        zsock_set_linger(link->socket, 0);
        socket_close_watched(&link->socket, &link->watcher);
        connect_socket(link);
    }
}

static bool receive(Link *link, Message *message) {
    while (socket_receive(link->socket, nullptr, message)) {
        link->other_version = message->header.type == MESSAGE_OTHER_VERSION ? message->header.version : 0;
        if (message->header.type > MESSAGE_OTHER_VERSION) {
            if (!link->up) {
                log_event(link->silence_ms > NOTICED_SILENCE_MS ? LOG_LEVEL_INFO : LOG_LEVEL_DEBUG,
                          "broker.connected", nullptr, nullptr, "connected to the broker at %s",
                          link->endpoint);
            }
            link->up = true;
            link->silence_ms = 0;
            link->hang_ups = 0;
            return true;
        }
        message_release(message);
    }
    return false;
}

LinkEvent link_wait(Link *link, int bell, Message *message) {
    while (true) {
        int64_t now = clock_ms();
        if (now >= link->heartbeat_due) {
            link->heartbeat_due = now + HEARTBEAT_MS;
            count_silence(link);
            return LINK_HEARTBEAT_DUE;
        }
        if (receive(link, message)) {
            return LINK_MESSAGE;
        }
        zmq_pollitem_t sources[] = {{.socket = zsock_resolve(link->socket),
                                     .events = ZMQ_POLLIN | (link->heartbeat_unsent ? ZMQ_POLLOUT : 0)},
                                    {.fd = bell, .events = ZMQ_POLLIN}};
        zmq_poll(sources, G_N_ELEMENTS(sources), link->heartbeat_due - now);
        if (sources[0].revents & ZMQ_POLLOUT) {
            link->heartbeat_unsent = false;
            return LINK_HEARTBEAT_DUE;
        }
        if (sources[1].revents) {
            bell_silence(bell);
            return LINK_BELL;
        }
    }
}
