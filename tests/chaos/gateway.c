#include "tests/chaos/gateway.h"

#include <arpa/inet.h>
#include <glib.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdatomic.h>
#include <unistd.h>

#include "tests/support/give_up.h"

enum {
    NODE,
    SERVER
};

static int listener;
static struct sockaddr_in server_address;
static const char *_Atomic doomed_marker;
static atomic_int left_to_lose;
static atomic_int lost;

static bool is_doomed(const char *request, size_t size) {
    const char *marker = doomed_marker;
    return left_to_lose > 0 && memmem(request, size, marker, strlen(marker)) &&
           atomic_fetch_sub(&left_to_lose, 1) > 0;
}

static void pass_bytes(int node, int server) {
    struct pollfd ends[] = {[NODE] = {.fd = node, .events = POLLIN},
                            [SERVER] = {.fd = server, .events = POLLIN}};
    for (bool doomed = false; TEMP_FAILURE_RETRY(poll(ends, G_N_ELEMENTS(ends), -1)) > 0;) {
        int from = ends[NODE].revents ? NODE : SERVER;
        char bytes[1 << 16];
        ssize_t size = read(ends[from].fd, bytes, sizeof bytes);
        if (size > 0 && from == SERVER && doomed) {
            lost++;
            return;
        }
        if (size <= 0 || send(ends[!from].fd, bytes, (size_t)size, MSG_NOSIGNAL) != size) {
            return;
        }
        doomed = doomed || (from == NODE && is_doomed(bytes, (size_t)size));
    }
}

static void send_at_once(int connection) {
    setsockopt(connection, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
}

static void *serve(void *accepted) {
    int node = GPOINTER_TO_INT(accepted);
    int server = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (server < 0) {
        g_error("socket: %s", g_strerror(errno));
    }
    if (connect(server, (struct sockaddr *)&server_address, sizeof server_address) == 0) {
        send_at_once(node);
        send_at_once(server);
        pass_bytes(node, server);
    }
    close(server);
    close(node);
    return nullptr;
}

static void *admit(void *) {
    for (int node; (node = accept4(listener, nullptr, nullptr, SOCK_CLOEXEC)) >= 0;) {
        g_thread_unref(g_thread_new("connection", serve, GINT_TO_POINTER(node)));
    }
    g_error("accept: %s", g_strerror(errno));
    return nullptr;
}

int gateway_start(const char *address, int server_port) {
    server_address = (struct sockaddr_in){.sin_family = AF_INET,
                                          .sin_port = htons((uint16_t)server_port),
                                          .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    struct sockaddr_in own = {.sin_family = AF_INET, .sin_addr.s_addr = inet_addr(address)};
    socklen_t size = sizeof own;
    listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (listener < 0 || bind(listener, (struct sockaddr *)&own, size) != 0 ||
        listen(listener, SOMAXCONN) != 0 || getsockname(listener, (struct sockaddr *)&own, &size) != 0) {
        give_up("cannot listen at %s: %s", address, g_strerror(errno));
    }
    g_thread_unref(g_thread_new("gateway", admit, nullptr));
    return ntohs(own.sin_port);
}

void gateway_lose_replies(const char *marker, int count) {
    lost = 0;
    doomed_marker = marker;
    left_to_lose = count;
}

int gateway_replies_lost(void) {
    return lost;
}
