// How far a replica set's secondaries are behind. It is read from the `hello` replies that the driver's
// monitors collect anyway, so it takes no round trip and no privilege, and never waits. The primary does not
// name hidden and delayed members there, and one that is down or recovering is no secondary.
#pragma once

#include "shared/mongo/connection.h"

typedef struct {
    int64_t heard_at; // both in milliseconds, this by our clock
    int64_t last_write;
} LagSample;

// It starts as `(LagWatch){connection}`.
typedef struct {
    Connection *connection;
    mongoc_client_pool_t *scouts; // whose monitors find the members, if the connection's do not
    LagSample primary;
    LagSample earlier_primary;
} LagWatch;

typedef struct {
    double seconds; // of the member that lags most; 0 while there is no primary
    char member[BSON_HOST_NAME_MAX + 7];
    const char *obstacle; // why the members cannot be seen, or nullptr
} Lag;

Lag lag_look(LagWatch *watch);

// How far a secondary is surely behind, in milliseconds, given that the members were heard at different
// times.
int64_t lag_of_sample(const LagWatch *watch, LagSample secondary);
