#include "broker/listener.h"

#include "shared/wire/security.h"

constexpr size_t SCHEME_LENGTH = sizeof "ipc://" - 1;

// ZeroMQ removes whatever lies at the path, be it a live broker's socket or a user's file.
static bool check_path_is_free(const char *path, Error *error) {
    struct stat status;
    if (lstat(path, &status) != 0) {
        return true;
    }
    if (!S_ISSOCK(status.st_mode)) {
        return FAIL(error, ERROR_USAGE, "CHUNKLINE_BROKER names %s, which exists and is not a socket", path);
    }
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    g_strlcpy(address.sun_path, path, sizeof address.sun_path);
    int probe = socket(AF_UNIX, SOCK_STREAM, 0);
    if (probe < 0) {
        return FAIL(error, ERROR_PERMANENT, "cannot open a socket: %s", g_strerror(errno));
    }
    bool answered = connect(probe, (const struct sockaddr *)&address, sizeof address) == 0;
    close(probe);
    return !answered || FAIL(error, ERROR_PERMANENT, "another broker is listening at ipc://%s", path);
}

// ZeroMQ binds to addresses and interfaces only, but all nodes may share a setting with a host's name.
static char *with_address(const char *endpoint) {
    const char *port = strrchr(endpoint, ':');
    g_autofree char *host = g_strndup(endpoint + SCHEME_LENGTH, (size_t)(port - endpoint) - SCHEME_LENGTH);
    struct addrinfo *found = nullptr;
    if (strchr("*[", *host) ||
        getaddrinfo(host, nullptr, &(struct addrinfo){.ai_family = AF_INET}, &found) != 0) {
        return g_strdup(endpoint);
    }
    char address[INET_ADDRSTRLEN] = "";
    getnameinfo(found->ai_addr, found->ai_addrlen, address, sizeof address, nullptr, 0, NI_NUMERICHOST);
    freeaddrinfo(found);
    return g_strconcat("tcp://", address, port, nullptr);
}

Listener *listener_new(const Settings *settings, Error *error) {
    g_autofree char *endpoint = security_endpoint(settings, error);
    if (!endpoint) {
        return nullptr;
    }
    bool local = g_str_has_prefix(endpoint, "ipc://");
    if (local && !check_path_is_free(endpoint + SCHEME_LENGTH, error)) {
        return nullptr;
    }
    Listener *listener = g_new0(Listener, 1);
    listener->endpoint = g_steal_pointer(&endpoint);
    listener->socket = socket_new(ZMQ_ROUTER, listener->endpoint);
    zsock_set_router_mandatory(listener->socket, 1);
    zsock_set_router_handover(listener->socket, 1);
    zsock_set_linger(listener->socket, 0);
    listener->gate = security_protect_server(listener->socket, listener->endpoint, settings->secret);
    listener->refusals =
        socket_watch(listener->socket, ZMQ_EVENT_HANDSHAKE_FAILED_PROTOCOL | ZMQ_EVENT_HANDSHAKE_FAILED_AUTH);

    umask(0077);
    g_autofree char *address = local ? g_strdup(listener->endpoint) : with_address(listener->endpoint);
    listener->bound = zmq_bind(zsock_resolve(listener->socket), address) == 0;
    if (!listener->bound) {
        error_set(error, errno == EADDRINUSE ? ERROR_PERMANENT : ERROR_USAGE, nullptr,
                  "cannot listen at %s (CHUNKLINE_BROKER): %s", listener->endpoint, zmq_strerror(errno));
        g_clear_pointer(&listener, listener_destroy);
    }
    return listener;
}

void listener_destroy(Listener *listener) {
    if (listener->bound && g_str_has_prefix(listener->endpoint, "ipc://")) {
        unlink(listener->endpoint + SCHEME_LENGTH);
    }
    socket_close_watched(&listener->socket, &listener->refusals);
    zactor_destroy(&listener->gate);
    g_free(listener->endpoint);
    g_free(listener);
}
