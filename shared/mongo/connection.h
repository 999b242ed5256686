// The connections that the environment names, shared by all threads. Their URIs never leave this file.
#pragma once

#include "shared/base/error.h"
#include "shared/value/value.h"

#include <mongoc/mongoc.h>
#include <stdatomic.h>

typedef struct {
    char *label; // the variable and the hosts, for messages
    mongoc_uri_t *uri;
    mongoc_client_pool_t *pool;
    int64_t patience_ms;           // how long to keep trying
    _Atomic int64_t round_trip_us; // the shortest so far, or 0
    _Atomic int64_t gave_up_at;
    _Atomic int64_t complained_at;
    bson_t *_Atomic user; // {uid}, by which the server knows whose a session is; see sessions.h
    atomic_bool has_failed_to_kill;
} Connection;

// Checks every CHUNKLINE_MONGO_URI variable. Nothing is dialled until it is used.
bool connections_load(const char *program, Error *error);

// `name` is nullptr for the default connection.
Connection *connection_named(const char *name, Error *error);

// The default connection's label.
const char *connections_describe();
