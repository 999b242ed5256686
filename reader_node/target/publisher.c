#include "reader_node/target/publisher.h"

#include "reader_node/delivery/tickets.h"
#include "shared/mongo/retry.h"
#include "shared/mongo/sessions.h"

static Collection publishers(const StepRun *run) {
    return (Collection){run->survey->target.collection.connection, run->execution->settings->repository,
                        "publishers"};
}

static bson_t *target_id(const StepRun *run) {
    const Namespace *target = &run->step->target;
    g_autofree char *name = g_strjoin(".", target->database, target->collection, nullptr);
    return BCON_NEW("_id", BCON_UTF8(name));
}

// `session` and `done` mean what they do in a receipt.
static bool end_transaction(Connection *connection, const bson_t *publisher, Error *error) {
    g_auto(Client) client = client_open(connection);
    Retry retry = {};
    while (!receipt_evict_holder(&client, publisher, error)) {
        if (!retry_after(&retry, connection, error)) {
            return false;
        }
    }
    return true;
}

bool publisher_take_over(const StepRun *run, const char *own_plan, bool *resumable, Error *error) {
    Collection all = publishers(run);
    // In this order, what is read cannot be a successor's.
    g_autoptr(bson_t) last = store_find_one(all, target_id(run), nullptr, error);
    if (!last || !lease_confirm(run->target_lease, error) || !end_transaction(all.connection, last, error)) {
        return false;
    }
    TicketBook tickets = {.receipts = receipts_in(all.connection, all.database),
                          .plan = value_text(value_field(value_of_bson(last), "plan"))};
    *resumable = own_plan && g_strcmp0(own_plan, tickets.plan) == 0;
    return *resumable || !tickets.plan ||
           (tickets_void(&tickets, error) && tickets_delete(&tickets, nullptr, error));
}

static bool record(const StepRun *run, bson_t *fields, Error *error) {
    return repository_set_fenced(publishers(run), target_id(run), lease_term(run->target_lease), fields,
                                 error);
}

bool publisher_record_plan(const StepRun *run, const char *plan, Error *error) {
    return record(run, BCON_NEW("plan", BCON_UTF8(plan), "done", BCON_BOOL(true)), error);
}

bool publisher_record_session(const StepRun *run, Client *client, Error *error) {
    g_autoptr(bson_t) session = session_identify(client, error);
    return session &&
           record(run, BCON_NEW("session", BCON_DOCUMENT(session), "done", BCON_BOOL(false)), error);
}
