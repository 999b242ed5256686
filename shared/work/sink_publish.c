#include "shared/source/position.h"
#include "shared/work/sink.h"

static bool delete_old_rows(const Sink *sink, Error *error) {
    const Destination *destination = &sink->destination;
    g_autoptr(bson_t) old =
        filter_both(value_to_bson(sink->step->scope), filter_of_id_range(sink->assignment->range));
    g_autoptr(bson_t) command = BCON_NEW("delete", BCON_UTF8(destination->place.collection), "deletes", "[",
                                         "{", "q", BCON_DOCUMENT(old), "limit", BCON_INT32(0), "}", "]");
    value_append_to(command, "collectionUUID", destination->place.uuid);
    g_autoptr(bson_t) reply = client_write(destination->client, destination->place.database, command, error);
    return reply && reply_check_writes(reply, error);
}

bool sink_publish(const Sink *sink, const Batch *batch, int64_t *unchanged, Error *error) {
    return delete_old_rows(sink, error) && sink_insert(sink, batch, unchanged, error);
}
