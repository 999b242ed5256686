#include "reader_node/task/untimed_connection.h"

#include "shared/base/threads.h"

static GHashTable *twins;
static Monitor monitor = MONITOR_INIT;

// This release of the driver fixes the time limit when a pool is made.
static Connection *twin_new(const Connection *connection, Error *error) {
    mongoc_uri_t *uri = mongoc_uri_copy(connection->uri);
    mongoc_uri_set_option_as_int32(uri, MONGOC_URI_SOCKETTIMEOUTMS, INT32_MAX);
    bson_error_t cause;
    mongoc_client_pool_t *pool = mongoc_client_pool_new_with_error(uri, &cause);
    if (!pool) {
        mongoc_uri_destroy(uri);
        error_set(error, ERROR_PERMANENT, nullptr, "cannot use %s: %s", connection->label, cause.message);
        return nullptr;
    }
    mongoc_client_pool_set_error_api(pool, MONGOC_ERROR_API_VERSION_2);
    Connection *twin = g_new(Connection, 1);
    *twin = (Connection){
        .label = connection->label, .uri = uri, .pool = pool, .patience_ms = connection->patience_ms};
    return twin;
}

Connection *connection_untimed(Connection *connection, Error *error) {
    LOCKED(&monitor);
    if (!twins) {
        twins = g_hash_table_new(nullptr, nullptr);
    }
    Connection *twin = g_hash_table_lookup(twins, connection);
    if (!twin) {
        twin = twin_new(connection, error);
        g_hash_table_insert(twins, connection, twin);
    }
    return twin;
}
