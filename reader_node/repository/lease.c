#include "reader_node/repository/lease.h"

#include "reader_node/repository/repository.h"
#include "shared/base/clock.h"
#include "shared/base/threads.h"
#include "shared/mongo/retry.h"
#include "shared/node/log.h"
#include "shared/node/stop.h"

constexpr int64_t WATCH_INTERVAL_MS = 100;
constexpr int64_t NOTICED_STALL_MS = 3000;

struct Lease {
    Collection leases;
    char *name;
    char *holder;
    int64_t lease_ms;
    int64_t term;
    Monitor monitor;
    bool released;
    pthread_t renewer;
    atomic_bool lost;
    _Atomic int64_t renewed_at;
};

static bson_t *expiry(const Lease *lease) {
    return BCON_NEW("$add", "[", "$$NOW", BCON_INT64(lease->lease_ms), "]");
}

// Takes it if it has run out and, once it is being watched, has not changed. Returns the document.
static bson_t *try_to_take(const Lease *lease, const char *owner, const bson_t *watched, Error *error) {
    g_autoptr(bson_t) unchanged = bson_new();
    if (watched) {
        BCON_APPEND(unchanged, "$eq", "[", "$expires_at",
                    BCON_DATE_TIME(value_integer(value_field(value_of_bson(watched), "expires_at"))), "]");
    }
    g_autoptr(bson_t) available = BCON_NEW("$and", "[", "{", "$lt", "[", "$expires_at", "$$NOW", "]", "}",
                                           BCON_DOCUMENT(unchanged), "]");
    g_autoptr(bson_t) expires_at = expiry(lease);
    g_autoptr(bson_t) term =
        BCON_NEW("$add", "[", "{", "$ifNull", "[", "$term", BCON_INT64(0), "]", "}", BCON_INT64(1), "]");
    g_autoptr(bson_t) taken = BCON_NEW("_id", "$_id", "holder", BCON_UTF8(lease->holder), "owner", "{",
                                       "$literal", BCON_UTF8(owner), "}");
    BCON_APPEND(taken, "term", BCON_DOCUMENT(term), "expires_at", BCON_DOCUMENT(expires_at));
    g_autoptr(bson_t) stage = BCON_NEW("$replaceWith", "{", "$cond", "[", BCON_DOCUMENT(available),
                                       BCON_DOCUMENT(taken), "$$ROOT", "]", "}");
    bson_t *command = BCON_NEW("findAndModify", BCON_UTF8(lease->leases.name), "query", "{", "_id",
                               BCON_UTF8(lease->name), "}");
    BCON_APPEND(command, "update", "[", BCON_DOCUMENT(stage), "]", "upsert", BCON_BOOL(true), "new",
                BCON_BOOL(true));
    g_autoptr(bson_t) reply = store_write(lease->leases, command, error);
    return reply ? value_to_bson(value_field(value_of_bson(reply), "value")) : nullptr;
}

static bool take(Lease *lease, const char *owner, Error *error) {
    g_autoptr(bson_t) watched = nullptr;
    while (true) {
        g_autoptr(bson_t) found = try_to_take(lease, owner, watched, error);
        if (!found) {
            return false;
        }
        Value state = value_of_bson(found);
        if (g_strcmp0(value_text(value_field(state, "holder")), lease->holder) == 0) {
            lease->term = value_integer(value_field(state, "term"));
            return true;
        }
        const char *other = value_text(value_field(state, "owner"));
        if (watched && (!bson_equal(watched, found) || stop_requested())) {
            return FAIL(error, ERROR_SUPERSEDED, "%s", other);
        }
        if (!watched) {
            LOG_EVENT("lease.waiting", nullptr, nullptr, "waiting to see whether %s is still alive", other);
            watched = g_steal_pointer(&found);
        }
        g_usleep(WATCH_INTERVAL_MS * 1000);
    }
}

// The term counts too: a try to take it that was given up on may arrive after another holder has come and
// gone.
static int64_t set_expiry(const Lease *lease, bson_t *expires_at, Error *error) {
    g_autoptr(bson_t) owned = expires_at;
    return store_update(lease->leases,
                        BCON_NEW("_id", BCON_UTF8(lease->name), "holder", BCON_UTF8(lease->holder), "term",
                                 BCON_INT64(lease->term)),
                        BCON_NEW("0", "{", "$set", "{", "expires_at", BCON_DOCUMENT(owned), "}", "}"),
                        UPDATE_MATCHING, error);
}

bool lease_confirm(Lease *lease, Error *error) {
    int64_t matched = set_expiry(lease, expiry(lease), error);
    lease->renewed_at = clock_ms();
    if (matched == 0) {
        lease->lost = true;
        return fail_taken_over(error);
    }
    return matched > 0;
}

static void *renew(void *argument) {
    Lease *lease = argument;
    while (!lease->lost &&
           !monitor_sleep_unless(&lease->monitor, &lease->released, MIN(lease->lease_ms / 4, 1000))) {
        // A database that is away is the work's to give up on.
        lease_confirm(lease, &(Error){});
    }
    return nullptr;
}

static void lease_free(Lease *lease) {
    g_free(lease->name);
    g_free(lease->holder);
    g_free(lease);
}

Lease *lease_take(Collection leases, const char *name, const char *owner, int64_t lease_ms, Error *error) {
    Lease *lease = g_new(Lease, 1);
    *lease = (Lease){.leases = leases,
                     .name = g_strdup(name),
                     .holder = g_uuid_string_random(),
                     .lease_ms = lease_ms,
                     .monitor = MONITOR_INIT};
    if (!take(lease, owner, error)) {
        lease_free(lease);
        return nullptr;
    }
    lease->renewed_at = clock_ms();
    lease->renewer = thread_start(renew, lease);
    return lease;
}

void lease_destroy(Lease *lease) {
    monitor_raise(&lease->monitor, &lease->released);
    pthread_join(lease->renewer, nullptr);
    // If this fails, the lease runs out.
    set_expiry(lease, BCON_NEW("$literal", BCON_DATE_TIME(0)), &(Error){});
    lease_free(lease);
}

int64_t lease_term(const Lease *lease) {
    return lease->term;
}

bool lease_is_lost(Lease *lease) {
    if (!lease->lost && clock_ms() - lease->renewed_at > NOTICED_STALL_MS) {
        retry_log_waiting(lease->leases.connection, "it has not acknowledged a write for several seconds");
    }
    return lease->lost;
}

int64_t lease_live_term(Collection leases, const char *name, Error *error) {
    g_autoptr(bson_t) live = store_find_one(
        leases, BCON_NEW("_id", BCON_UTF8(name), "$expr", "{", "$gte", "[", "$expires_at", "$$NOW", "]", "}"),
        nullptr, error);
    return live ? value_integer(value_field(value_of_bson(live), "term")) : -1;
}
