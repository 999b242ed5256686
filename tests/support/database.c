#include "tests/support/database.h"

#include "tests/support/driver.h"
#include "tests/support/give_up.h"
#include "tests/support/testing.h"

const char *db_test_uri(void) {
    const char *uri = g_getenv("TEST_MONGO_URI");
    if (!uri) {
        give_up("TEST_MONGO_URI is not set: run this program through tests/scripts/with-mongod.sh");
    }
    return uri;
}

mongoc_client_t *db_connect(const char *uri) {
    mongoc_init();
    mongoc_client_t *client = mongoc_client_new(uri);
    if (!client) {
        give_up("not a MongoDB URI: %s", uri);
    }
    mongoc_client_set_error_api(client, MONGOC_ERROR_API_VERSION_2);
    return client;
}

bson_t *db_ask(mongoc_database_t *db, const char *format, ...) {
    FORMAT_ARGUMENTS(text, format);
    g_autoptr(bson_t) command = json("%s", text);
    bson_t reply;
    bson_error_t error;
    if (!mongoc_database_command_with_opts(db, command, nullptr, nullptr, &reply, &error)) {
        give_up("%s: %s", text, error.message);
    }
    Value write_errors = value_field(value_of_bson(&reply), "writeErrors");
    if (!value_missing(write_errors)) {
        give_up("%s: %s", text, value_json(write_errors));
    }
    bson_t *copy = bson_copy(&reply);
    bson_destroy(&reply);
    return copy;
}

void db_do(mongoc_database_t *db, const char *format, ...) {
    FORMAT_ARGUMENTS(command, format);
    bson_destroy(db_ask(db, "%s", command));
}

void db_insert(mongoc_database_t *db, const char *collection, const char *format, ...) {
    FORMAT_ARGUMENTS(documents, format);
    db_do(db, "{'insert': '%s', 'documents': [%s], 'bypassEmptyTsReplacement': true}", collection, documents);
}

void db_insert_bson(mongoc_database_t *db, const char *collection, const bson_t *document) {
    g_autoptr(mongoc_collection_t) target = mongoc_database_get_collection(db, collection);
    g_autoptr(bson_t) options = json("{'validate': false, 'bypassEmptyTsReplacement': true}");
    bson_error_t error;
    if (!mongoc_collection_insert_one(target, document, options, nullptr, &error)) {
        give_up("inserting into %s: %s", collection, error.message);
    }
}

int64_t db_count(mongoc_database_t *db, const char *collection, const char *format, ...) {
    FORMAT_ARGUMENTS(filter, format);
    g_autoptr(bson_t) counted = db_first(db, collection, "{'$match': %s}, {'$count': 'n'}", filter);
    return counted ? value_integer(value_field(value_of_bson(counted), "n")) : 0;
}

mongoc_cursor_t *db_aggregate(mongoc_database_t *db, const char *collection, const char *stages) {
    g_autoptr(mongoc_collection_t) source = mongoc_database_get_collection(db, collection);
    g_autoptr(bson_t) pipeline = json("{'pipeline': [%s]}", stages);
    return mongoc_collection_aggregate(source, MONGOC_QUERY_NONE, pipeline, nullptr, nullptr);
}

const bson_t *db_next(mongoc_cursor_t *cursor) {
    const bson_t *document = nullptr;
    if (mongoc_cursor_next(cursor, &document)) {
        return document;
    }
    bson_error_t error;
    if (mongoc_cursor_error(cursor, &error)) {
        give_up("reading: %s", error.message);
    }
    return nullptr;
}

bson_t *db_first(mongoc_database_t *db, const char *collection, const char *format, ...) {
    FORMAT_ARGUMENTS(stages, format);
    // Tests poll collections that a node is about to make or replace, which kills a query that is under way.
    constexpr uint32_t QUERY_PLAN_KILLED = 175;
    while (true) {
        g_autoptr(mongoc_cursor_t) cursor = db_aggregate(db, collection, stages);
        const bson_t *first = nullptr;
        if (mongoc_cursor_next(cursor, &first)) {
            return bson_copy(first);
        }
        bson_error_t error;
        if (!mongoc_cursor_error(cursor, &error)) {
            return nullptr;
        }
        if (error.code != QUERY_PLAN_KILLED && !strstr(error.message, "appeared after a restore")) {
            give_up("reading: %s", error.message);
        }
    }
}
