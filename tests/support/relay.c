#include "tests/support/relay.h"

#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "tests/support/give_up.h"

constexpr nfds_t MOST_SOCKETS = 64;
constexpr nfds_t FIRST_PAIR = 2;

typedef union {
    struct sockaddr_un local;
    struct sockaddr_in loopback;
    struct sockaddr any;
} Address;

struct Relay {
    Address broker;
    // The listener and an unused place; then pairs, so that a socket's partner is at `index ^ 1`.
    struct pollfd sockets[MOST_SOCKETS];
    GByteArray *seen;
    GThread *thread;
};

static Address address_of(const char *endpoint) {
    Address address = {.local.sun_family = AF_UNIX};
    if (g_str_has_prefix(endpoint, "ipc://")) {
        g_strlcpy(address.local.sun_path, endpoint + strlen("ipc://"), sizeof address.local.sun_path);
    } else {
        uint16_t port = (uint16_t)g_ascii_strtoull(strrchr(endpoint, ':') + 1, nullptr, 10);
        address.loopback = (struct sockaddr_in){
            .sin_family = AF_INET, .sin_port = htons(port), .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    }
    return address;
}

static int socket_for(const Address *address) {
    int opened = socket(address->any.sa_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (opened < 0) {
        g_error("socket: %s", g_strerror(errno));
    }
    return opened;
}

static void hang_up(Relay *relay, nfds_t index) {
    close(relay->sockets[index].fd);
    close(relay->sockets[index ^ 1].fd);
    relay->sockets[index] = relay->sockets[index ^ 1] = (struct pollfd){.fd = -1};
}

// False once the listener is shut down.
static bool admit(Relay *relay) {
    int node = accept4(relay->sockets[0].fd, nullptr, nullptr, SOCK_CLOEXEC);
    if (node < 0) {
        return false;
    }
    nfds_t index = FIRST_PAIR;
    while (index + 2 < MOST_SOCKETS && relay->sockets[index].fd >= 0) {
        index += 2;
    }
    int broker = socket_for(&relay->broker);
    relay->sockets[index] = (struct pollfd){.fd = node, .events = POLLIN};
    relay->sockets[index + 1] = (struct pollfd){.fd = broker, .events = POLLIN};
    if (connect(broker, &relay->broker.any, sizeof relay->broker.local) != 0) {
        hang_up(relay, index);
    }
    return true;
}

static void pass_on(Relay *relay, nfds_t index) {
    uint8_t bytes[1 << 16];
    ssize_t size = read(relay->sockets[index].fd, bytes, sizeof bytes);
    if (size > 0) {
        g_byte_array_append(relay->seen, bytes, (guint)size);
    }
    if (size <= 0 || send(relay->sockets[index ^ 1].fd, bytes, (size_t)size, MSG_NOSIGNAL) != size) {
        hang_up(relay, index);
    }
}

static void *serve(void *argument) {
    Relay *relay = argument;
    do {
        TEMP_FAILURE_RETRY(poll(relay->sockets, MOST_SOCKETS, -1));
        for (nfds_t index = FIRST_PAIR; index < MOST_SOCKETS; index++) {
            if (relay->sockets[index].revents) {
                pass_on(relay, index);
            }
        }
    } while (!relay->sockets[0].revents || admit(relay));
    return nullptr;
}

Relay *relay_start(const char *own_endpoint, const char *broker_endpoint) {
    Address own = address_of(own_endpoint);
    int listener = socket_for(&own);
    if (bind(listener, &own.any, sizeof own.local) != 0 || listen(listener, SOMAXCONN) != 0) {
        give_up("cannot listen at %s: %s", own_endpoint, g_strerror(errno));
    }
    Relay *relay = g_new(Relay, 1);
    *relay = (Relay){.broker = address_of(broker_endpoint),
                     .sockets = {{.fd = listener, .events = POLLIN}},
                     .seen = g_byte_array_new()};
    for (nfds_t index = 1; index < MOST_SOCKETS; index++) {
        relay->sockets[index].fd = -1;
    }
    relay->thread = g_thread_new("relay", serve, relay);
    return relay;
}

GBytes *relay_stop(Relay *relay) {
    shutdown(relay->sockets[0].fd, SHUT_RDWR);
    g_thread_join(relay->thread);
    for (nfds_t index = 0; index < MOST_SOCKETS; index++) {
        if (relay->sockets[index].fd >= 0) {
            close(relay->sockets[index].fd);
        }
    }
    GBytes *seen = g_byte_array_free_to_bytes(relay->seen);
    g_free(relay);
    return seen;
}

bool bytes_contain(GBytes *bytes, const char *text) {
    size_t size = 0;
    const void *data = g_bytes_get_data(bytes, &size);
    return data && memmem(data, size, text, strlen(text));
}
