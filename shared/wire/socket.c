#include "shared/wire/socket.h"

#include <pthread.h>
#include <sodium.h>

// Past this ZeroMQ hangs up without a word, so it lies well above the limit that the broker explains.
constexpr int LARGEST_FRAME_READ = 2 * MAX_FRAME_BYTES;
constexpr int LINGER_MS = 500;

// czmq sets itself up with the first socket, which branches may open at the same moment, and takes no lock.
static void start_czmq() {
    zsys_handler_set(nullptr);
    zsys_init();
}

zsock_t *socket_new(int type, const char *endpoint) {
    static pthread_once_t started = PTHREAD_ONCE_INIT;
    pthread_once(&started, start_czmq);
    zsock_t *socket = zsock_new(type);
    zsock_set_maxmsgsize(socket, LARGEST_FRAME_READ);
    zsock_set_linger(socket, LINGER_MS);
    zsock_set_rcvtimeo(socket, 0);
    zsock_set_sndtimeo(socket, 0);
    zsock_set_ipv6(socket, g_str_has_prefix(endpoint, "tcp://["));
    zsock_set_tcp_keepalive(socket, 1);
    return socket;
}

PeerId peer_id_new() {
    PeerId id;
    randombytes_buf(&id, sizeof id);
    // ZeroMQ keeps ids that start with a zero byte for itself.
    return (id >> 2) | (1ULL << 62);
}

void socket_identify(zsock_t *socket, PeerId self) {
    uint64_t routing_id = GUINT64_TO_BE(self);
    zmq_setsockopt(zsock_resolve(socket), ZMQ_ROUTING_ID, &routing_id, sizeof routing_id);
}

static void release_sent([[maybe_unused]] void *data, void *bytes) {
    g_bytes_unref(bytes);
}

static bool send_frame(zsock_t *socket, GBytes *bytes, bool more) {
    size_t size = 0;
    void *data = (void *)g_bytes_get_data(bytes, &size);
    zmq_msg_t frame;
    if (size > 0) {
        zmq_msg_init_data(&frame, data, size, release_sent, g_bytes_ref(bytes));
    } else {
        zmq_msg_init(&frame);
    }
    bool sent = zmq_msg_send(&frame, zsock_resolve(socket), more ? ZMQ_SNDMORE : 0) >= 0;
    zmq_msg_close(&frame);
    return sent;
}

SendOutcome socket_send(zsock_t *socket, PeerId to, const Message *message) {
    uint64_t routing_id = GUINT64_TO_BE(to);
    if (to != NO_PEER && zmq_send(zsock_resolve(socket), &routing_id, sizeof routing_id, ZMQ_SNDMORE) < 0) {
        return errno == EHOSTUNREACH ? SEND_PEER_GONE : SEND_FULL;
    }
    g_autoptr(GBytes) header = header_encode(&message->header);
    bool sent = send_frame(socket, header, message->body) &&
                (!message->body || (send_frame(socket, message->body, message->items) &&
                                    (!message->items || send_frame(socket, message->items, false))));
    return sent ? SEND_QUEUED : SEND_FULL;
}

static void release_received(void *frame) {
    zframe_t *owned = frame;
    zframe_destroy(&owned);
}

static GBytes *pop_frame(zmsg_t *frames) {
    zframe_t *frame = zmsg_pop(frames);
    return frame ? g_bytes_new_with_free_func(zframe_data(frame), zframe_size(frame), release_received, frame)
                 : nullptr;
}

bool socket_receive(zsock_t *socket, PeerId *from, Message *message) {
    zmsg_t *frames = zmsg_recv(socket);
    if (!frames) {
        return false;
    }
    if (from) {
        g_autoptr(GBytes) routing_id = pop_frame(frames);
        uint64_t id = NO_PEER;
        if (g_bytes_get_size(routing_id) == sizeof id) {
            memcpy(&id, g_bytes_get_data(routing_id, nullptr), sizeof id);
        }
        *from = GUINT64_FROM_BE(id);
    }
    g_autoptr(GBytes) header = pop_frame(frames);
    message->header = header ? header_decode(header) : (Header){};
    message->body = pop_frame(frames);
    message->items = pop_frame(frames);
    zmsg_destroy(&frames);
    return true;
}

zsock_t *socket_watch(zsock_t *socket, int events) {
    g_autofree char *endpoint = g_strdup_printf("inproc://events-%" PRIx64, peer_id_new());
    zmq_socket_monitor(zsock_resolve(socket), endpoint, events);
    zsock_t *watcher = socket_new(ZMQ_PAIR, endpoint);
    zsock_connect(watcher, "%s", endpoint);
    return watcher;
}

int socket_next_event(zsock_t *watcher) {
    zmsg_t *frames = zmsg_recv(watcher);
    uint16_t event = 0;
    if (frames) {
        memcpy(&event, zframe_data(zmsg_first(frames)), sizeof event);
        zmsg_destroy(&frames);
    }
    return event;
}

void socket_close_watched(zsock_t **socket, zsock_t **watcher) {
    // An event with nobody to take it would block ZeroMQ's own thread.
    zmq_socket_monitor(zsock_resolve(*socket), nullptr, 0);
    zsock_destroy(watcher);
    zsock_destroy(socket);
}
