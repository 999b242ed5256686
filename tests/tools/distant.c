// Makes a server on the loopback interface seem far away: it relays each connection, and holds every byte for
// half of a round trip in each direction.
#include "tests/support/give_up.h"

#include <glib.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>
#include <unistd.h>

constexpr size_t PACKET_BYTES = 256 << 10;

static int64_t one_way_us;

typedef struct {
    int64_t due_at;
    ssize_t size; // not above 0 at the end
    uint8_t bytes[PACKET_BYTES];
} Packet;

typedef struct {
    int socket;
    GAsyncQueue *packets;
} End;

static void *take_in(void *argument) {
    g_autofree End *end = argument;
    for (ssize_t size = 1; size > 0;) {
        Packet *packet = g_new(Packet, 1);
        size = packet->size = read(end->socket, packet->bytes, PACKET_BYTES);
        packet->due_at = g_get_monotonic_time() + one_way_us;
        g_async_queue_push(end->packets, packet);
    }
    close(end->socket);
    g_async_queue_unref(end->packets);
    return nullptr;
}

static void *give_out(void *argument) {
    g_autofree End *end = argument;
    for (bool open = true; open;) {
        g_autofree Packet *packet = g_async_queue_pop(end->packets);
        int64_t early = packet->due_at - g_get_monotonic_time();
        if (early > 0) {
            g_usleep((gulong)early);
        }
        open = packet->size > 0 && send(end->socket, packet->bytes, (size_t)packet->size, MSG_NOSIGNAL) > 0;
    }
    shutdown(end->socket, SHUT_RDWR);
    close(end->socket);
    g_async_queue_unref(end->packets);
    return nullptr;
}

static void start_end(GThreadFunc work, int socket, GAsyncQueue *packets) {
    End end = {dup(socket), g_async_queue_ref(packets)};
    g_thread_unref(g_thread_new("relay", work, g_memdup2(&end, sizeof end)));
}

static void relay(int from, int to) {
    g_autoptr(GAsyncQueue) packets = g_async_queue_new_full(g_free);
    setsockopt(to, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    start_end(take_in, from, packets);
    start_end(give_out, to, packets);
}

static struct sockaddr_in loopback(const char *port) {
    return (struct sockaddr_in){.sin_family = AF_INET,
                                .sin_port = htons((uint16_t)g_ascii_strtoull(port, nullptr, 10)),
                                .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
}

static int new_socket() {
    int opened = socket(AF_INET, SOCK_STREAM, 0);
    if (opened < 0) {
        g_error("socket: %s", g_strerror(errno));
    }
    return opened;
}

int main(int count, char **arguments) {
    if (count != 4) {
        give_up("usage: distant OWN_PORT SERVER_PORT ROUND_TRIP_MS");
    }
    struct sockaddr_in own = loopback(arguments[1]);
    struct sockaddr_in server = loopback(arguments[2]);
    one_way_us = g_ascii_strtoll(arguments[3], nullptr, 10) * 1000 / 2;
    int listener = new_socket();
    setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    if (bind(listener, (struct sockaddr *)&own, sizeof own) != 0 || listen(listener, SOMAXCONN) != 0) {
        give_up("cannot listen on port %s: %s", arguments[1], g_strerror(errno));
    }
    for (int near; (near = accept(listener, nullptr, nullptr)) >= 0; close(near)) {
        int far = new_socket();
        if (connect(far, (struct sockaddr *)&server, sizeof server) == 0) {
            relay(near, far);
            relay(far, near);
        }
        close(far);
    }
    return EXIT_FAILURE;
}
