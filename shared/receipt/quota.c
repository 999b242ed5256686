#include "shared/receipt/quota.h"

static bson_t *quota_id(const char *plan, int64_t term) {
    return BCON_NEW("_id", "{", "plan", BCON_UTF8(plan), "ticket", BCON_INT64(ticket_of(term, 0)), "}");
}

bool quota_open(Collection receipts, const char *plan, int64_t term, int64_t skipped, Error *error) {
    g_autoptr(bson_t) quota = quota_id(plan, term);
    BCON_APPEND(quota, "void", BCON_BOOL(false), "skipped", BCON_INT64(skipped));
    return store_insert(receipts, BCON_NEW("0", BCON_DOCUMENT(quota)), error);
}

// One stage: adds what the ticket lacks, if all of that fits, and leaves the excess for the reply.
static bson_t *reservation(int64_t unit, int64_t skips, int64_t limit) {
    g_autofree char *path = g_strdup_printf("reserved.t%" PRId64, unit);
    g_autofree char *entry = g_strconcat("$", path, nullptr);
    g_autoptr(bson_t) held = BCON_NEW("$ifNull", "[", BCON_UTF8(entry), BCON_INT64(0), "]");
    g_autoptr(bson_t) wanted = BCON_NEW("$cond", "[", "{", "$gte", "[", "$finished", BCON_INT64(unit), "]",
                                        "}", BCON_INT64(0), BCON_INT64(skips), "]");
    g_autoptr(bson_t) lack = BCON_NEW("$max", "[", BCON_INT64(0), "{", "$subtract", "[",
                                      BCON_DOCUMENT(wanted), BCON_DOCUMENT(held), "]", "}", "]");
    g_autoptr(bson_t) over = BCON_NEW("$add", "[", "$skipped", BCON_DOCUMENT(lack), BCON_INT64(-limit), "]");
    g_autoptr(bson_t) granted = BCON_NEW("$cond", "[", "{", "$gt", "[", BCON_DOCUMENT(over), BCON_INT64(0),
                                         "]", "}", BCON_INT64(0), BCON_DOCUMENT(lack), "]");
    g_autoptr(bson_t) fields =
        BCON_NEW("excess", "{", "$min", "[", BCON_DOCUMENT(over), BCON_DOCUMENT(lack), "]", "}");
    BCON_APPEND(fields, "skipped", "{", "$add", "[", "$skipped", BCON_DOCUMENT(granted), "]", "}");
    BCON_APPEND(fields, path, "{", "$add", "[", BCON_DOCUMENT(held), BCON_DOCUMENT(granted), "]", "}");
    return BCON_NEW("$set", BCON_DOCUMENT(fields));
}

bool quota_reserve(Connection *target, const Assignment *assignment, int64_t skips, int64_t limit,
                   int64_t *excess, Error *error) {
    Collection receipts = receipts_in(target, assignment->repository);
    g_autoptr(bson_t) open = quota_id(assignment->plan, ticket_execution(assignment->ticket));
    BSON_APPEND_BOOL(open, "void", false);
    g_autoptr(bson_t) stage = reservation(ticket_unit(assignment->ticket), skips, limit);
    g_autoptr(bson_t) command = BCON_NEW("findAndModify", BCON_UTF8(receipts.name), "query",
                                         BCON_DOCUMENT(open), "new", BCON_BOOL(true));
    BCON_APPEND(command, "update", "[", BCON_DOCUMENT(stage), "]", "fields", "{", "excess", BCON_INT32(1),
                "}");
    g_auto(Client) client = client_open(target);
    g_autoptr(bson_t) reply = client_write_tentatively(&client, receipts.database, command, error);
    if (!reply) {
        return false;
    }
    Value over = value_at_path(value_of_bson(reply), "value.excess");
    *excess = MAX(value_integer(over), 0);
    return !value_missing(over) || FAIL(error, ERROR_SUPERSEDED, "the chunk has passed to another reader");
}

bool quota_forget(Collection receipts, const char *plan, int64_t term, int64_t through, Error *error) {
    int64_t finished = ticket_execution(through) == term ? ticket_unit(through) : 0;
    g_autoptr(bson_t) unit =
        BCON_NEW("$toLong", "{", "$substrBytes", "[", "$$this.k", BCON_INT32(1), BCON_INT32(20), "]", "}");
    g_autoptr(bson_t) unfinished =
        BCON_NEW("input", "{", "$objectToArray", "{", "$ifNull", "[", "$reserved", "{", "}", "]", "}", "}");
    BCON_APPEND(unfinished, "cond", "{", "$gt", "[", BCON_DOCUMENT(unit), BCON_INT64(finished), "]", "}");
    g_autoptr(bson_t) fields =
        BCON_NEW("finished", "{", "$max", "[", "$finished", BCON_INT64(finished), "]", "}");
    BCON_APPEND(fields, "reserved", "{", "$arrayToObject", "{", "$filter", BCON_DOCUMENT(unfinished), "}",
                "}");
    return store_update(receipts, quota_id(plan, term),
                        BCON_NEW("0", "{", "$set", BCON_DOCUMENT(fields), "}"), UPDATE_MATCHING, error) >= 0;
}
