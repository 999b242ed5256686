// Whether, and when, to try again: `do { ... } while (!done && retry_after(&retry, connection, error));`
#pragma once

#include "shared/mongo/connection.h"

// Start with `(Retry){}` and again after progress.
typedef struct {
    bool limited; // by `limit`, rather than by the connection's patience
    int64_t limit;
    int64_t tries;
    int64_t failures; // the tries that count
    int64_t failing_since;
} Retry;

// A negative limit is none.
Retry retry_with_limit(int64_t limit);

// Sleeps and returns true if the error may pass. A conflict with another transaction is always worth
// another try, as that transaction will end. On giving up, it adds the database's name to the error.
bool retry_after(Retry *retry, Connection *connection, Error *error);

// Logs that the database is being waited for, unless that was said just now.
void retry_log_waiting(Connection *connection, const char *cause);
