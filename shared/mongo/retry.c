#include "shared/mongo/retry.h"

#include "shared/base/clock.h"
#include "shared/mongo/failure.h"
#include "shared/node/log.h"
#include "shared/node/stop.h"

constexpr int64_t COMPLAINT_INTERVAL_MS = 10'000;
constexpr int64_t LONGEST_PAUSE_MS = 500;
// After one thread has given up on a database, the clearing up does not wait for it all over again.
constexpr int64_t GIVEN_UP_MS = 10'000;

Retry retry_with_limit(int64_t limit) {
    return (Retry){.limited = limit >= 0, .limit = limit};
}

void retry_log_waiting(Connection *connection, const char *cause) {
    int64_t last = connection->complained_at;
    if (!last || clock_ms() - last >= COMPLAINT_INTERVAL_MS) {
        connection->complained_at = clock_ms();
        LOG_WARNING_EVENT("database.waiting", nullptr, nullptr, "waiting for the database at %s: %s",
                          connection->label, cause);
    }
}

static bool is_worth_waiting(Retry *retry, Connection *connection, const Error *error) {
    int64_t now = clock_ms();
    if (retry->failures++ == 0) {
        retry->failing_since = now;
    }
    bool unreachable = error->server_code == SERVER_UNREACHABLE;
    if (unreachable &&
        (stop_requested() || (connection->gave_up_at && now - connection->gave_up_at < GIVEN_UP_MS))) {
        return false;
    }
    // An election takes a while however few tries the job allows.
    bool worth = retry->limited && !unreachable ? retry->failures <= retry->limit
                                                : now - retry->failing_since < connection->patience_ms;
    if (!worth && unreachable) {
        connection->gave_up_at = now;
    }
    return worth;
}

bool retry_after(Retry *retry, Connection *connection, Error *error) {
    if (error->kind == ERROR_TRANSIENT && !is_worth_waiting(retry, connection, error)) {
        return FAIL_WITHIN(error, "gave up on the database at %s", connection->label);
    }
    if (error->kind == ERROR_PERMANENT && error->server_code == SERVER_AUTHENTICATION_FAILED) {
        return FAIL_WITHIN(error, "a node on %s cannot log in to %s", g_get_host_name(), connection->label);
    }
    if (error->kind != ERROR_TRANSIENT && error->kind != ERROR_CONFLICT) {
        return false;
    }
    int64_t pause = 5LL << MIN(retry->tries, 10);
    retry->tries++;
    if (error->kind == ERROR_TRANSIENT || pause > LONGEST_PAUSE_MS) {
        retry_log_waiting(connection, error->message);
    }
    g_usleep((gulong)((double)MIN(pause, LONGEST_PAUSE_MS) * g_random_double_range(500, 1000)));
    return true;
}
