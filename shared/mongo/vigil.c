#include "shared/mongo/vigil.h"

#include "shared/base/threads.h"

#include <fcntl.h>
#include <glib.h>
#include <netdb.h>

constexpr int64_t SHORTEST_HEARTBEAT_MS = 500; // that the driver allows
constexpr int64_t LONGEST_HEARTBEAT_MS = 10'000;

// It lasts as long as its pool, which is never closed.
typedef struct {
    int64_t timeout_ms;
    mongoc_host_list_t primary; // the driver reports one change at a time
} Vigil;

void vigil_set_heartbeat(mongoc_uri_t *uri, int64_t lease_ms) {
    if (!mongoc_uri_has_option(uri, MONGOC_URI_HEARTBEATFREQUENCYMS)) {
        mongoc_uri_set_option_as_int32(
            uri, MONGOC_URI_HEARTBEATFREQUENCYMS,
            (int32_t)CLAMP(lease_ms / 4, SHORTEST_HEARTBEAT_MS, LONGEST_HEARTBEAT_MS));
    }
}

static bool leads_to(int descriptor, const struct addrinfo *addresses) {
    struct sockaddr_storage peer = {};
    socklen_t size = sizeof peer;
    if (getpeername(descriptor, (struct sockaddr *)&peer, &size) != 0) {
        return false;
    }
    for (const struct addrinfo *address = addresses; address; address = address->ai_next) {
        if (address->ai_addrlen == size && memcmp(address->ai_addr, &peer, size) == 0) {
            return true;
        }
    }
    return false;
}

// The driver does not show its sockets. Each is looked at through a copy, as its number may be reused.
static void *break_connections(void *argument) {
    g_autofree mongoc_host_list_t *server = argument;
    g_autofree char *port = g_strdup_printf("%u", server->port);
    struct addrinfo *addresses = nullptr;
    g_autoptr(GDir) descriptors = g_dir_open("/proc/self/fd", 0, nullptr);
    if (!descriptors ||
        getaddrinfo(server->host, port, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &addresses) != 0) {
        return nullptr;
    }
    for (const char *name; (name = g_dir_read_name(descriptors));) {
        int original = (int)g_ascii_strtoll(name, nullptr, 10);
        int copy = leads_to(original, addresses) ? fcntl(original, F_DUPFD_CLOEXEC, 0) : -1;
        if (copy < 0) {
            continue;
        }
        if (leads_to(copy, addresses)) {
            shutdown(copy, SHUT_RDWR);
        }
        close(copy);
    }
    freeaddrinfo(addresses);
    return nullptr;
}

// In a thread, since looking a name up may take long and the driver holds a lock.
static void break_with(const mongoc_host_list_t *server) {
    pthread_detach(thread_start(break_connections, g_memdup2(server, sizeof *server)));
}

static void note_primary(Vigil *vigil, const mongoc_host_list_t *primary) {
    if (vigil->primary.port && strcmp(primary->host_and_port, vigil->primary.host_and_port) != 0) {
        break_with(&vigil->primary);
    }
    vigil->primary = *primary;
}

// A single server's change would also tell of a deposed primary that does not know it yet.
static void on_topology_changed(const mongoc_apm_topology_changed_t *event) {
    size_t count = 0;
    mongoc_server_description_t **servers = mongoc_topology_description_get_servers(
        mongoc_apm_topology_changed_get_new_description(event), &count);
    for (size_t index = 0; index < count; index++) {
        if (strcmp(mongoc_server_description_type(servers[index]), "RSPrimary") == 0) {
            note_primary(mongoc_apm_topology_changed_get_context(event),
                         mongoc_server_description_host(servers[index]));
        }
    }
    mongoc_server_descriptions_destroy_all(servers, count);
}

static void on_heartbeat_failed(const mongoc_apm_server_heartbeat_failed_t *event) {
    const Vigil *vigil = mongoc_apm_server_heartbeat_failed_get_context(event);
    if (mongoc_apm_server_heartbeat_failed_get_duration(event) / 1000 >= vigil->timeout_ms) {
        break_with(mongoc_apm_server_heartbeat_failed_get_host(event));
    }
}

void vigil_keep(mongoc_client_pool_t *pool, const mongoc_uri_t *uri) {
    Vigil *vigil = g_new0(Vigil, 1);
    vigil->timeout_ms =
        mongoc_uri_get_option_as_int32(uri, MONGOC_URI_CONNECTTIMEOUTMS, MONGOC_DEFAULT_CONNECTTIMEOUTMS);
    mongoc_apm_callbacks_t *callbacks = mongoc_apm_callbacks_new();
    mongoc_apm_set_topology_changed_cb(callbacks, on_topology_changed);
    mongoc_apm_set_server_heartbeat_failed_cb(callbacks, on_heartbeat_failed);
    mongoc_client_pool_set_apm_callbacks(pool, callbacks, vigil);
    mongoc_apm_callbacks_destroy(callbacks);
}
