#include "shared/source/scan.h"

#include "shared/mongo/client.h"
#include "shared/mongo/retry.h"
#include "shared/value/buffer.h"
#include "shared/value/order.h"

// The server's own 16 MiB batches would be most of a node's memory, and all read in vain if it is killed.
constexpr int64_t BATCH_BYTES = 2 << 20;
constexpr int32_t FIRST_BATCH_ITEMS = 256;

struct Scan {
    const StepDefinition *step;
    Value uuid;
    Range range;
    Client client;
    Cursor *cursor;
    Buffer last_id_bytes;
    Value last_id;
    int64_t batch_items; // asked for
    int64_t seen_items;  // of this batch
    int64_t seen_bytes;
};

Scan *scan_new(const StepDefinition *step, Value uuid, Range range, Error *error) {
    Connection *connection = connection_named(step->source.connection, error);
    if (!connection) {
        return nullptr;
    }
    Scan *scan = g_new(Scan, 1);
    *scan = (Scan){.step = step, .uuid = uuid, .range = range, .client = client_open(connection)};
    return scan;
}

void scan_destroy(Scan *scan) {
    g_clear_pointer(&scan->cursor, mongoc_cursor_destroy);
    client_close(&scan->client);
    buffer_release(&scan->last_id_bytes);
    g_free(scan);
}

bson_t *scan_position_of(Value item) {
    bson_t *position = bson_new();
    value_append_to(position, "id", value_field(item, "_id"));
    return position;
}

// A plain {$gt: id} would match ids of one type only.
static bson_t *id_bound(const char *comparison, Value id) {
    if (value_missing(id)) {
        return bson_new();
    }
    g_autoptr(bson_t) literal = bson_new();
    value_append_to(literal, "$literal", id);
    return BCON_NEW("$expr", "{", comparison, "[", "$_id", BCON_DOCUMENT(literal), "]", "}");
}

// There is no hint, so that the server may use another index for a filter that matches little.
static Cursor *open_cursor(Scan *scan) {
    g_autoptr(bson_t) wanted = value_to_bson(scan->step->filter);
    g_autoptr(bson_t) lower = value_missing(scan->last_id)
                                  ? id_bound("$gte", value_field(scan->range.from, "id"))
                                  : id_bound("$gt", scan->last_id);
    g_autoptr(bson_t) upper = id_bound("$lt", value_field(scan->range.to, "id"));
    g_autoptr(bson_t) filter =
        BCON_NEW("$and", "[", BCON_DOCUMENT(wanted), BCON_DOCUMENT(lower), BCON_DOCUMENT(upper), "]");
    g_autoptr(bson_t) options = BCON_NEW("sort", "{", "_id", BCON_INT32(1), "}", "allowDiskUse",
                                         BCON_BOOL(true), "batchSize", BCON_INT32(FIRST_BATCH_ITEMS));
    value_append_to(options, "collectionUUID", scan->uuid);
    scan->batch_items = FIRST_BATCH_ITEMS;
    scan->seen_items = scan->seen_bytes = 0;
    return client_find(&scan->client, scan->step->source.database, scan->step->source.collection, filter,
                       options, READ_AS_URI_SAYS);
}

static void size_next_batch(Scan *scan, Value item) {
    scan->seen_items++;
    scan->seen_bytes += item.size;
    if (item.size > 0 && (scan->seen_items >= scan->batch_items || scan->seen_bytes >= BATCH_BYTES)) {
        scan->batch_items = (BATCH_BYTES * scan->seen_items / scan->seen_bytes) + 1;
        scan->seen_items = scan->seen_bytes = 0;
        mongoc_cursor_set_batch_size(scan->cursor, (uint32_t)scan->batch_items);
    }
}

// Checkpoints are ids, so a source whose ids repeat could not be resumed.
static bool remember_id(Scan *scan, Value item, Error *error) {
    Value id = value_field(item, "_id");
    if (value_missing(id)) {
        return FAIL(error, ERROR_PERMANENT, "a document has no _id");
    }
    if (value_compare(id, scan->last_id) == 0 && !value_missing(scan->last_id)) {
        g_autofree char *text = value_excerpt(id);
        return FAIL(error, ERROR_PERMANENT, "two documents have the _id %s; give each its own", text);
    }
    scan->last_id_bytes.size = 0;
    buffer_append(&scan->last_id_bytes, id.data, id.size);
    scan->last_id = (Value){scan->last_id_bytes.data, id.size, id.type};
    return true;
}

bool scan_next(Scan *scan, Value *item, Error *error) {
    Retry retry = retry_with_limit(scan->step->retry_limit);
    do {
        if (!scan->cursor) {
            scan->cursor = open_cursor(scan);
        }
        if (cursor_next(scan->cursor, item, error) &&
            (value_missing(*item) || remember_id(scan, *item, error))) {
            size_next_batch(scan, *item);
            return true;
        }
        g_clear_pointer(&scan->cursor, mongoc_cursor_destroy);
    } while (retry_after(&retry, scan->client.connection, error));
    g_autofree char *source = namespace_describe(&scan->step->source);
    return FAIL_WITHIN(error, "cannot read %s", source);
}
