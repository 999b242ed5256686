#include "reader_node/delivery/tickets.h"

#include "shared/mongo/retry.h"

constexpr int64_t FIRST_ISSUE = 8;
constexpr int64_t LARGEST_ISSUE = 128;

// One try. An insert that fails may still arrive, even after the receipts are deleted, and a late worker
// would then find them blank. So its numbers are never used.
static bool insert_blanks(TicketBook *book, GArray *tickets, Error *error) {
    uint32_t count = (uint32_t)MIN(book->issued + FIRST_ISSUE, LARGEST_ISSUE);
    g_autoptr(bson_t) blanks = bson_new();
    book->used = book->issued;
    for (uint32_t index = 0; index < count; index++) {
        int64_t ticket = ticket_of(book->execution->term, ++book->issued);
        g_array_append_val(tickets, ticket);
        bson_t *blank =
            BCON_NEW("_id", "{", "plan", BCON_UTF8(book->plan), "ticket", BCON_INT64(ticket), "}");
        BCON_APPEND(blank, "void", BCON_BOOL(false), "attempt", BCON_INT64(0));
        array_push(blanks, index, blank);
    }
    g_autoptr(bson_t) command =
        BCON_NEW("insert", BCON_UTF8(book->receipts.name), "documents", BCON_ARRAY(blanks));
    g_auto(Client) client = client_open(book->receipts.connection);
    g_autoptr(bson_t) reply = client_write(&client, book->receipts.database, command, error);
    return reply && reply_check_writes(reply, error);
}

static bool issue(TicketBook *book, Error *error) {
    g_autoptr(GArray) tickets = g_array_new(false, false, sizeof(int64_t));
    Retry retry = {};
    bool inserted = false;
    do {
        inserted = insert_blanks(book, tickets, error);
    } while (!inserted && retry_after(&retry, book->receipts.connection, error));
    // The order is the point: if the lease is still ours after the insert, then any reader that takes over
    // will find these tickets and void them.
    if (inserted && lease_confirm(book->execution->lease, error) &&
        (!book->target_lease || lease_confirm(book->target_lease, error))) {
        return true;
    }
    book->used = book->issued;
    // The successor may have cleared up already.
    if (error->kind == ERROR_SUPERSEDED) {
        tickets_delete(book, tickets, &(Error){});
    }
    return false;
}

int64_t tickets_next(TicketBook *book, Error *error) {
    return book->unreceipted || book->used < book->issued || issue(book, error)
               ? ticket_of(book->execution->term, ++book->used)
               : 0;
}

// A reader that wakes late must leave its successor's tickets alone, and a command that arrives late those
// that were issued after it was sent.
static bson_t *own_and_earlier(const TicketBook *book) {
    bson_t *filter = filter_id_prefix("plan", book->plan);
    if (book->execution) {
        int64_t term = lease_term(book->execution->lease);
        int64_t first_spared = book->issued > 0 ? ticket_of(term, book->issued + 1)
                                                : ticket_of(book->spares_own ? term : term + 1, 0);
        BCON_APPEND(filter, "_id.ticket", "{", "$lt", BCON_INT64(first_spared), "}");
    }
    return filter;
}

static bool try_to_void(const TicketBook *book, Error *error) {
    Collection receipts = book->receipts;
    g_auto(Client) client = client_open(receipts.connection);
    g_autoptr(bson_t) filter = own_and_earlier(book);
    g_autoptr(GPtrArray) found = cursor_drain(
        client_find(&client, receipts.database, receipts.name, filter, nullptr, READ_PRIMARY), error);
    for (guint index = 0; found && index < found->len; index++) {
        if (!receipt_evict_holder(&client, found->pdata[index], error)) {
            return false;
        }
    }
    if (!found) {
        return false;
    }
    g_autoptr(bson_t) statement = BCON_NEW("q", BCON_DOCUMENT(filter), "u", "{", "$set", "{", "void",
                                           BCON_BOOL(true), "}", "}", "multi", BCON_BOOL(true));
    g_autoptr(bson_t) command =
        BCON_NEW("update", BCON_UTF8(receipts.name), "updates", "[", BCON_DOCUMENT(statement), "]",
                 "maxTimeMS", BCON_INT32(RECEIPT_WAIT_MS));
    g_autoptr(bson_t) reply = client_write(&client, receipts.database, command, error);
    return reply && reply_check_writes(reply, error);
}

bool tickets_void(const TicketBook *book, Error *error) {
    Retry retry = {};
    while (!try_to_void(book, error)) {
        if (!retry_after(&retry, book->receipts.connection, error)) {
            return false;
        }
    }
    return true;
}

GPtrArray *tickets_read(const TicketBook *book, Error *error) {
    return store_find(book->receipts, own_and_earlier(book), BCON_NEW("sort", "{", "_id", BCON_INT32(1), "}"),
                      error);
}

bool tickets_delete(const TicketBook *book, const GArray *tickets, Error *error) {
    if (!tickets) {
        return store_delete(book->receipts, own_and_earlier(book), error);
    }
    g_autoptr(bson_t) ids = bson_new();
    for (guint index = 0; index < tickets->len; index++) {
        array_push(ids, index,
                   BCON_NEW("plan", BCON_UTF8(book->plan), "ticket",
                            BCON_INT64(g_array_index(tickets, int64_t, index))));
    }
    return tickets->len == 0 || book->unreceipted ||
           store_delete(book->receipts, BCON_NEW("_id", "{", "$in", BCON_ARRAY(ids), "}"), error);
}
