#include "shared/receipt/receipt.h"

#include "shared/mongo/sessions.h"

Receipt receipt_from(const bson_t *document) {
    Value stored = value_of_bson(document);
    return (Receipt){.ticket = value_integer(value_at_path(stored, "_id.ticket")),
                     .claimed = !value_missing(value_field(stored, "holder")),
                     .done = value_integer(value_field(stored, "done")),
                     .partition = value_integer(value_field(stored, "partition")),
                     .range = range_from(stored),
                     .range_end = value_field(stored, "range_end"),
                     .reached = value_field(stored, "reached"),
                     .counts = counts_from(value_field(stored, "counts")),
                     .collected = value_field(stored, "collected"),
                     .shares = value_field(stored, "shares"),
                     .trail = value_field(stored, "trail")};
}

Collection receipts_in(Connection *target, const char *repository) {
    return (Collection){target, repository, "receipts"};
}

bool receipt_evict_holder(Client *client, const bson_t *document, Error *error) {
    Value session = value_field(value_of_bson(document), "session");
    return value_missing(session) || receipt_from(document).done || session_kill(client, session, error);
}
