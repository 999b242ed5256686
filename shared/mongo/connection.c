#include "shared/mongo/connection.h"

#include "shared/base/threads.h"
#include "shared/mongo/vigil.h"
#include "shared/node/log.h"
#include "shared/node/settings.h"

#include <sys/mman.h>

static const char VARIABLE[] = "CHUNKLINE_MONGO_URI";

// The driver waits in silence, so it gets short turns, and the waiting is done in retry.c.
constexpr int32_t SELECTION_TURN_MS = 1000;

// They last as long as the process: closing a pool would hold up the exit for half a second.
static GHashTable *connections;
static Monitor pools = MONITOR_INIT;

static void log_driver([[maybe_unused]] mongoc_log_level_t level, [[maybe_unused]] const char *domain,
                       const char *message, [[maybe_unused]] void *context) {
    LOG_DEBUG_EVENT("driver.message", nullptr, nullptr, "%s", message);
}

static char *describe(const char *variable, const mongoc_uri_t *uri) {
    GString *label = g_string_new(mongoc_uri_get_srv_hostname(uri));
    for (const mongoc_host_list_t *host = mongoc_uri_get_hosts(uri); host; host = host->next) {
        g_string_append_printf(label, "%s%s", label->len ? "," : "", host->host_and_port);
    }
    g_string_append_printf(label, " (%s)", variable);
    return g_string_free(label, false);
}

static bool has_at_sign(const char *text) {
    return text && strchr(text, '@');
}

// With a bare @ or / in a password, the driver takes the rest of it for a host or a database, which are
// logged.
static bool has_spilt_password(const mongoc_uri_t *uri) {
    for (const mongoc_host_list_t *host = mongoc_uri_get_hosts(uri); host; host = host->next) {
        if (host->family != AF_UNIX && has_at_sign(host->host)) {
            return true;
        }
    }
    return has_at_sign(mongoc_uri_get_srv_hostname(uri)) || has_at_sign(mongoc_uri_get_database(uri));
}

static bool add_connection(const char *program, const char *variable, const char *text, Error *error) {
    mongoc_uri_t *uri = mongoc_uri_new(text);
    if (!uri || has_spilt_password(uri)) {
        mongoc_uri_destroy(uri);
        return FAIL(
            error, ERROR_USAGE,
            "%s is not a valid MongoDB URI; expected mongodb://[USER:PASSWORD@]HOST[:PORT][/?OPTIONS], with "
            "any of @ : / ? # %% in the password percent-encoded",
            variable);
    }
    Connection *connection = g_new0(Connection, 1);
    connection->label = describe(variable, uri);
    connection->uri = uri;
    int32_t patience = mongoc_uri_get_option_as_int32(uri, MONGOC_URI_SERVERSELECTIONTIMEOUTMS, 30'000);
    connection->patience_ms = patience;
    mongoc_uri_set_option_as_int32(uri, MONGOC_URI_SERVERSELECTIONTIMEOUTMS,
                                   MIN(patience, SELECTION_TURN_MS));
    // Our threads bound the number of clients, and one thread may hold several.
    mongoc_uri_set_option_as_int32(uri, MONGOC_URI_MAXPOOLSIZE, INT32_MAX);
    // At this level, a shard also gives its stale copies of the documents that have moved to another.
    if (g_strcmp0(mongoc_read_concern_get_level(mongoc_uri_get_read_concern(uri)),
                  MONGOC_READ_CONCERN_LEVEL_AVAILABLE) == 0) {
        mongoc_read_concern_t *concern = mongoc_read_concern_new();
        mongoc_read_concern_set_level(concern, MONGOC_READ_CONCERN_LEVEL_LOCAL);
        mongoc_uri_set_read_concern(uri, concern);
        mongoc_read_concern_destroy(concern);
    }
    vigil_set_heartbeat(uri, settings_of_process()->lease_ms);
    if (!mongoc_uri_get_appname(uri)) {
        mongoc_uri_set_appname(uri, program);
    }
    g_hash_table_insert(connections, g_ascii_strup(variable, -1), connection);
    return true;
}

bool connections_load(const char *program, Error *error) {
    mongoc_init();
    // The driver's counters: a killed process would leave them in /dev/shm, to trouble the next with its pid.
    g_autofree char *counters = g_strdup_printf("/mongoc-%d", getpid());
    shm_unlink(counters);
    // The driver's complaints about a URI quote parts of it.
    mongoc_log_set_handler(nullptr, nullptr);
    connections = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    g_auto(GStrv) variables = g_listenv();
    for (char **variable = variables; *variable; variable++) {
        if (g_str_has_prefix(*variable, VARIABLE) && strchr("_", (*variable)[strlen(VARIABLE)]) &&
            !add_connection(program, *variable, g_getenv(*variable), error)) {
            return false;
        }
    }
    bool good = g_getenv(VARIABLE) || add_connection(program, VARIABLE, "mongodb://127.0.0.1:27017", error);
    mongoc_log_set_handler(log_driver, nullptr);
    return good;
}

// The driver would only fail to connect, and not say why.
static bool check_tls_files(const Connection *connection, Error *error) {
    static const char *const OPTIONS[] = {"tlsCAFile", "tlsCertificateKeyFile"};
    for (size_t index = 0; index < G_N_ELEMENTS(OPTIONS); index++) {
        const char *path = mongoc_uri_get_option_as_utf8(connection->uri, OPTIONS[index], nullptr);
        if (path && mongoc_uri_get_tls(connection->uri) && access(path, R_OK) != 0) {
            return FAIL(error, ERROR_USAGE, "cannot read %s, the %s for %s: %s", path, OPTIONS[index],
                        connection->label, g_strerror(errno));
        }
    }
    return true;
}

Connection *connection_named(const char *name, Error *error) {
    g_autofree char *suffix = name ? g_ascii_strup(name, -1) : nullptr;
    g_autofree char *variable = g_strjoin("_", VARIABLE, suffix, nullptr);
    Connection *connection = g_hash_table_lookup(connections, variable);
    if (!connection) {
        error_set(error, ERROR_USAGE, nullptr,
                  "%s is not set; the reader and every worker need it for the connection `%s`", variable,
                  name ? name : "default");
        return nullptr;
    }
    LOCKED(&pools);
    if (!connection->pool) {
        if (!check_tls_files(connection, error)) {
            return nullptr;
        }
        bson_error_t cause;
        connection->pool = mongoc_client_pool_new_with_error(connection->uri, &cause);
        if (!connection->pool) {
            error_set(error, ERROR_PERMANENT, nullptr, "cannot use %s: %s", connection->label, cause.message);
            return nullptr;
        }
        mongoc_client_pool_set_error_api(connection->pool, MONGOC_ERROR_API_VERSION_2);
        vigil_keep(connection->pool, connection->uri);
    }
    return connection;
}

const char *connections_describe() {
    return ((const Connection *)g_hash_table_lookup(connections, VARIABLE))->label;
}
