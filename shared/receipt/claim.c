#include "shared/receipt/claim.h"

#include "shared/mongo/sessions.h"

static bool evict_earlier_holder(Client *client, Collection receipts, const bson_t *id, int64_t attempt,
                                 Error *error) {
    g_autoptr(GPtrArray) found =
        cursor_drain(client_find(client, receipts.database, receipts.name, id, nullptr, READ_PRIMARY), error);
    if (!found) {
        return false;
    }
    if (found->len == 0) {
        return FAIL(error, ERROR_SUPERSEDED,
                    "found no receipt for the chunk at %s; either the job has gone on without this worker, "
                    "or its connection does not lead to the same cluster as the reader's",
                    client->connection->label);
    }
    Value stored = value_of_bson(found->pdata[0]);
    if (value_integer(value_field(stored, "void")) ||
        value_integer(value_field(stored, "attempt")) > attempt) {
        return FAIL(error, ERROR_SUPERSEDED, "the chunk has passed to another worker or another reader");
    }
    return receipt_evict_holder(client, found->pdata[0], error);
}

bool claim_take(Claim *claim, Client *client, const Assignment *assignment, int64_t attempt, bool contested,
                Error *error) {
    Collection receipts = receipts_in(client->connection, assignment->repository);
    g_autoptr(bson_t) id = BCON_NEW("_id", "{", "plan", BCON_UTF8(assignment->plan), "ticket",
                                    BCON_INT64(assignment->ticket), "}");
    if (contested && !evict_earlier_holder(client, receipts, id, attempt, error)) {
        return false;
    }
    g_autoptr(bson_t) session = session_identify(client, error);
    if (!session) {
        return false;
    }
    g_autofree char *holder = g_uuid_string_random();
    g_autoptr(bson_t) fields = BCON_NEW("holder", BCON_UTF8(holder), "attempt", BCON_INT64(attempt),
                                        "partition", BCON_INT64(assignment->partition));
    range_append_to(fields, assignment->range);
    value_append_to(fields, "range_end", assignment->range_end);
    BSON_APPEND_DOCUMENT(fields, "session", session);
    g_autoptr(bson_t) claimable = bson_copy(id);
    int64_t settled_attempt = assignment->handed_back ? attempt - 1 : 0;
    BCON_APPEND(claimable, "void", BCON_BOOL(false), "attempt", "{", "$lte",
                BCON_INT64(contested ? attempt : settled_attempt), "}");
    g_autoptr(bson_t) command =
        BCON_NEW("findAndModify", BCON_UTF8(receipts.name), "query", BCON_DOCUMENT(claimable));
    BCON_APPEND(command, "update", "{", "$set", BCON_DOCUMENT(fields), "}", "maxTimeMS",
                BCON_INT32(RECEIPT_WAIT_MS));
    // What an earlier holder did must be durable before it is reported. A first claim has nothing to report,
    // and a unit is handed back only after a durable commit.
    g_autoptr(bson_t) reply =
        (contested ? client_write : client_write_tentatively)(client, receipts.database, command, error);
    if (!reply) {
        return false;
    }
    Value before = value_field(value_of_bson(reply), "value");
    if (before.type != BSON_TYPE_DOCUMENT) {
        // The next try is contested, and finds out why.
        return FAIL(error, ERROR_CONFLICT, "the chunk's receipt cannot be claimed");
    }
    BCON_APPEND(id, "void", BCON_BOOL(false), "holder", BCON_UTF8(holder));
    *claim = (Claim){.client = client,
                     .repository = assignment->repository,
                     .held = g_steal_pointer(&id),
                     .document = value_to_bson(before)};
    claim->receipt = receipt_from(claim->document);
    return true;
}

void claim_release(Claim *claim) {
    bson_destroy(claim->held);
    bson_destroy(claim->document);
    *claim = (Claim){};
}

static bool set_fields(Claim *claim, const bson_t *fields, bool durable, Error *error) {
    Collection receipts = receipts_in(claim->client->connection, claim->repository);
    g_autoptr(bson_t) statement =
        BCON_NEW("q", BCON_DOCUMENT(claim->held), "u", "{", "$set", BCON_DOCUMENT(fields), "}");
    g_autoptr(bson_t) command =
        BCON_NEW("update", BCON_UTF8(receipts.name), "updates", "[", BCON_DOCUMENT(statement), "]");
    g_autoptr(bson_t) reply =
        (durable ? client_write : client_write_tentatively)(claim->client, receipts.database, command, error);
    if (!reply || !reply_check_writes(reply, error)) {
        return false;
    }
    return value_integer(value_field(value_of_bson(reply), "n")) == 1 ||
           FAIL(error, ERROR_CONFLICT, "the claim on the chunk's receipt was lost");
}

bool claim_advance(Claim *claim, const Receipt *progress, Error *error) {
    g_autoptr(bson_t) fields = BCON_NEW("done", BCON_BOOL(progress->done), "trail", BCON_NULL);
    value_append_to(fields, "reached", progress->reached);
    value_append_to(fields, "collected", progress->collected);
    value_append_to(fields, "shares", progress->shares);
    counts_append_to(fields, &progress->counts);
    return set_fields(claim, fields, true, error);
}

bool claim_leave_trail(Claim *claim, const bson_t *trail, Error *error) {
    g_autoptr(bson_t) fields = BCON_NEW("trail", BCON_DOCUMENT(trail));
    return set_fields(claim, fields, false, error);
}
