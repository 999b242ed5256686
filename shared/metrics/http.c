// libmicrohttpd only limits how long a connection is idle. So the loop is ours, and it also hangs up on a
// client that is merely slow.
#include "shared/metrics/http.h"

#include "shared/base/clock.h"
#include "shared/base/threads.h"

#include <errno.h>
#include <microhttpd.h>
#include <netdb.h>
#include <poll.h>

constexpr int SWEEP_INTERVAL_MS = 500;

typedef struct {
    int socket;
    int64_t opened_at;
} Visit;

struct HttpServer {
    struct MHD_Daemon *daemon;
    HttpHandler handler;
    void *context;
    GQueue visits;
    int bell; // rung to end the thread
    pthread_t thread;
};

static enum MHD_Result answer(void *context, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *, const char *, size_t *, void **) {
    const HttpServer *server = context;
    HttpAnswer given = g_str_equal(method, MHD_HTTP_METHOD_GET) || g_str_equal(method, MHD_HTTP_METHOD_HEAD)
                           ? server->handler(server->context, path)
                           : (HttpAnswer){MHD_HTTP_METHOD_NOT_ALLOWED, "text/plain", g_strdup("use GET\n")};
    struct MHD_Response *response =
        MHD_create_response_from_buffer_with_free_callback(strlen(given.text), given.text, g_free);
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONTENT_TYPE, given.content_type);
    MHD_add_response_header(response, MHD_HTTP_HEADER_ALLOW, "GET, HEAD");
    MHD_add_response_header(response, MHD_HTTP_HEADER_CONNECTION, "close");
    enum MHD_Result queued = MHD_queue_response(connection, given.status, response);
    MHD_destroy_response(response);
    return queued;
}

static void note_visit(void *context, struct MHD_Connection *connection, void **slot,
                       enum MHD_ConnectionNotificationCode change) {
    HttpServer *server = context;
    if (change == MHD_CONNECTION_NOTIFY_STARTED) {
        Visit *visit = *slot = g_new(Visit, 1);
        *visit = (Visit){MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd,
                         clock_ms()};
        g_queue_push_tail(&server->visits, visit);
    } else {
        g_queue_remove(&server->visits, *slot);
        g_free(*slot);
    }
}

static void end_long_visits(const HttpServer *server) {
    for (const GList *entry = server->visits.head; entry; entry = entry->next) {
        const Visit *visit = entry->data;
        if (clock_ms() - visit->opened_at > HTTP_CONNECTION_MS) {
            shutdown(visit->socket, SHUT_RDWR);
        }
    }
}

static void *serve(void *argument) {
    HttpServer *server = argument;
    struct pollfd sources[] = {
        {.fd = server->bell, .events = POLLIN},
        {.fd = MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd, .events = POLLIN}};
    while (!sources[0].revents) {
        end_long_visits(server);
        MHD_run(server->daemon);
        MHD_UNSIGNED_LONG_LONG due_ms = SWEEP_INTERVAL_MS;
        MHD_get_timeout(server->daemon, &due_ms);
        poll(sources, G_N_ELEMENTS(sources), (int)MIN(due_ms, SWEEP_INTERVAL_MS));
    }
    return nullptr;
}

// Returns the socket, or -1.
static int listen_to(const struct addrinfo *found, Error *error) {
    int listener = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (listener >= 0 && setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) == 0 &&
        bind(listener, found->ai_addr, found->ai_addrlen) == 0 && listen(listener, SOMAXCONN) == 0) {
        return listener;
    }
    error_set(error, ERROR_USAGE, nullptr, "%s", g_strerror(errno));
    if (listener >= 0) {
        close(listener);
    }
    return -1;
}

// As for the broker's endpoint, a name stands for its IPv4 address.
static int listen_at(const char *address, Error *error) {
    const char *colon = strrchr(address, ':');
    size_t bracket = *address == '[';
    g_autofree char *host = g_strndup(address + bracket, (size_t)(colon - address) - (2 * bracket));
    struct addrinfo wanted = {
        .ai_family = bracket ? AF_INET6 : AF_INET, .ai_socktype = SOCK_STREAM, .ai_flags = AI_PASSIVE};
    struct addrinfo *found = nullptr;
    int failure = getaddrinfo(*host && *host != '*' ? host : nullptr, colon + 1, &wanted, &found);
    if (failure) {
        error_set(error, ERROR_USAGE, nullptr, "%s", gai_strerror(failure));
        return -1;
    }
    int listener = listen_to(found, error);
    freeaddrinfo(found);
    return listener;
}

HttpServer *http_server_new(const char *address, HttpHandler handler, void *context, Error *error) {
    int listener = listen_at(address, error);
    if (listener < 0) {
        return nullptr;
    }
    HttpServer *server = g_new(HttpServer, 1);
    *server = (HttpServer){.handler = handler, .context = context, .bell = bell_new()};
    server->daemon = MHD_start_daemon(
        MHD_USE_EPOLL, 0, nullptr, nullptr, answer, server, MHD_OPTION_LISTEN_SOCKET, listener,
        MHD_OPTION_CONNECTION_LIMIT, HTTP_MOST_CONNECTIONS, MHD_OPTION_PER_IP_CONNECTION_LIMIT,
        HTTP_MOST_PER_CLIENT, MHD_OPTION_NOTIFY_CONNECTION, note_visit, server, MHD_OPTION_END);
    if (!server->daemon) {
        g_error("cannot start an HTTP server: %s", g_strerror(errno));
    }
    server->thread = thread_start(serve, server);
    return server;
}

void http_server_destroy(HttpServer *server) {
    bell_ring(server->bell);
    pthread_join(server->thread, nullptr);
    MHD_stop_daemon(server->daemon);
    close(server->bell);
    g_free(server);
}
