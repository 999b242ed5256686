// The server cannot sort by (field, _id) with an index on the field alone, short of sorting the whole range.
// So one cursor walks that index and the documents of each value are sorted here. A value with too many for
// that gets a cursor of its own, by `_id`. A scan with no field is just such a cursor.
#include "shared/source/scan.h"

#include "shared/mongo/retry.h"
#include "shared/source/estimate.h"
#include "shared/source/position.h"
#include "shared/source/ties.h"
#include "shared/value/order.h"

// Sorting a document takes the server about as long as walking past this many.
constexpr int64_t WALKED_PER_SORTED = 3;

typedef struct {
    Source base;
    ScanSpec spec;
    Stream stream;
    Value end_value; // of the range; each may be missing
    Value end_id;

    // Where it goes on: at `value` or past it, and among that value's documents at `id` or past it.
    Edge value;
    Edge id;
    Buffer value_bytes;
    Buffer id_bytes;

    bool by_id;
    bool overlaps; // the cursor was opened again, at the document that was given last
    bool ended;
    Ties ties;
    Value ahead; // the first document of the next value, still in the cursor's batch
    Value ahead_value;
    int ahead_order; // of that value, against `value`
} Scan;

// The bound on `_id` among the documents of the value in hand.
static Value last_id_of_value(const Scan *scan) {
    bool is_last = !scan->spec.field ||
                   (!value_missing(scan->end_id) && value_compare(scan->value.value, scan->end_value) == 0);
    return is_last ? scan->end_id : (Value){};
}

static void find_within(Scan *scan, bson_t *bounds, bson_t *options) {
    const ScanSpec *spec = &scan->spec;
    value_append_to(options, "projection", spec->projection);
    stream_find(&scan->stream, spec->place, filter_both(value_to_bson(spec->filter), bounds), options,
                spec->from);
}

static void open_by_field(Scan *scan) {
    const ScanSpec *spec = &scan->spec;
    bson_t *options = BCON_NEW("sort", "{", spec->field, BCON_INT32(1), "}");
    value_append_to(options, "hint", value_field(spec->index, "name"));
    bson_t *bounds =
        filter_between(spec->field, scan->value, (Edge){scan->end_value, !value_missing(scan->end_id)});
    find_within(scan, bounds, options);
}

// The server either reads all documents of the value and sorts them, or walks the range of `_id`.
static bool is_faster_by_walking(const ScanSpec *spec, const bson_t *one_value, const bson_t *ids) {
    Collection collection = {spec->connection, spec->place.database, spec->place.collection};
    return estimate_items(collection, value_of_bson(one_value)) * WALKED_PER_SORTED >
           estimate_items(collection, value_of_bson(ids));
}

// With no field no index is hinted, so that the server may use another for a filter that matches little.
static void open_by_id(Scan *scan) {
    const ScanSpec *spec = &scan->spec;
    bson_t *options = BCON_NEW("sort", "{", "_id", BCON_INT32(1), "}");
    // To start past the last id would hide that another shard has it too.
    scan->overlaps = !value_missing(scan->id.value) && !scan->id.inclusive;
    bson_t *bounds =
        filter_between(nullptr, (Edge){scan->id.value, true}, (Edge){last_id_of_value(scan), false});
    if (spec->field) {
        bson_t *one_value = filter_between(spec->field, scan->value, scan->value);
        if (!scan_index_has_ids(spec->index) && is_faster_by_walking(spec, one_value, bounds)) {
            BCON_APPEND(options, "hint", "{", "_id", BCON_INT32(1), "}");
        } else {
            value_append_to(options, "hint", value_field(spec->index, "name"));
        }
        bounds = filter_both(one_value, bounds);
    } else if (spec->sorts_matches && value_missing(scan->end_id)) {
        BCON_APPEND(options, "hint", "{", "$natural", BCON_INT32(1), "}");
    }
    find_within(scan, bounds, options);
}

static bool next_by_id(Scan *scan, Value *item, Error *error) {
    if (!scan->stream.cursor) {
        open_by_id(scan);
    }
    if (!stream_next(&scan->stream, item, error)) {
        return false;
    }
    if (value_missing(*item)) {
        stream_close(&scan->stream);
        scan->ended = !scan->spec.field || !value_missing(last_id_of_value(scan));
        scan->by_id = scan->value.inclusive = false;
    } else if (scan->overlaps && value_compare(value_field(*item, "_id"), scan->id.value) == 0) {
        *item = (Value){};
    }
    scan->overlaps = false;
    return true;
}

static bool read_ahead(Scan *scan, Error *error) {
    if (!stream_next(&scan->stream, &scan->ahead, error)) {
        return false;
    }
    scan->ahead_value = position_value(scan->spec.field, scan->ahead);
    bool is_new = value_missing(scan->ahead) || value_missing(scan->value.value);
    scan->ahead_order = is_new ? 1 : value_compare(scan->ahead_value, scan->value.value);
    return true;
}

static bool enter_value(Scan *scan, Error *error) {
    // An array on the way to the field makes it look missing, and so out of order.
    if (scan->ahead_value.type == BSON_TYPE_ARRAY || scan->ahead_order < 0) {
        g_autofree char *id = value_excerpt(value_field(scan->ahead, "_id"));
        return FAIL(
            error, ERROR_PERMANENT,
            "`%s` of the document with _id %s is an array or lies in one, so it has no single partition",
            scan->spec.field, id);
    }
    if (scan->ahead_order > 0) {
        scan->value = (Edge){buffer_hold(&scan->value_bytes, scan->ahead_value), true};
        scan->id = (Edge){};
    }
    return true;
}

// Reads all documents of the next value, or finds that they need a cursor of their own.
static bool gather_ties(Scan *scan, Error *error) {
    ties_clear(&scan->ties);
    if (!scan->stream.cursor) {
        open_by_field(scan);
        if (!read_ahead(scan, error)) {
            return false;
        }
    }
    scan->ended = value_missing(scan->ahead);
    if (scan->ended || !enter_value(scan, error)) {
        return scan->ended;
    }
    do {
        scan->by_id = !ties_add(&scan->ties, scan->ahead);
        if (scan->by_id || !read_ahead(scan, error)) {
            stream_close(&scan->stream);
            ties_clear(&scan->ties);
            return scan->by_id;
        }
    } while (scan->ahead_order == 0);
    ties_sort(&scan->ties);
    scan->value.inclusive = false;
    return true;
}

static bool is_within_ids(const Scan *scan, Value document) {
    Value last = last_id_of_value(scan);
    if (value_missing(scan->id.value) && value_missing(last)) {
        return true;
    }
    Value id = value_field(document, "_id");
    // Ties are gathered whole before any is given, so they never hold one that was given: an equal id is a
    // repeat, and is let through to be reported.
    return (value_missing(scan->id.value) || value_compare(id, scan->id.value) >= 0) &&
           (value_missing(last) || value_compare(id, last) < 0);
}

// As next_by_id, it may give nothing before the end.
static bool next_of_ties(Scan *scan, Value *item, Error *error) {
    Value tie = ties_take(&scan->ties);
    if (value_missing(tie)) {
        return gather_ties(scan, error);
    }
    *item = is_within_ids(scan, tie) ? tie : (Value){};
    return true;
}

// One server gives an id twice only if the document was deleted and inserted again during the read. Shards
// may really share one, and checkpoints are ids, so such a source could not be resumed.
static bool check_repeat(const Scan *scan, Value id, Error *error) {
    bool routed = false;
    if (!client_is_routed(&scan->stream.client, &routed, error)) {
        // A retry would go on past it.
        error->kind = ERROR_PERMANENT;
        return false;
    }
    g_autofree char *text = value_excerpt(id);
    return !routed ||
           FAIL(error, ERROR_PERMANENT,
                "two documents have the _id %s, as those on different shards can; give each its own", text);
}

// A repeat becomes missing.
static bool remember_id(Scan *scan, Value *item, Error *error) {
    Value id = value_field(*item, "_id");
    if (value_missing(id)) {
        return FAIL(error, ERROR_PERMANENT, "a document has no _id");
    }
    if (!value_missing(scan->id.value) && !scan->id.inclusive && value_compare(id, scan->id.value) == 0) {
        *item = (Value){};
        return check_repeat(scan, id, error);
    }
    scan->id = (Edge){buffer_hold(&scan->id_bytes, id), false};
    return true;
}

static bool try_next(Scan *scan, Value *item, Error *error) {
    *item = (Value){};
    while (!scan->ended && value_missing(*item)) {
        if (!(scan->by_id ? next_by_id : next_of_ties)(scan, item, error) ||
            (!value_missing(*item) && !remember_id(scan, item, error))) {
            return false;
        }
    }
    return true;
}

static bool next(Source *self, Value *item, Error *error) {
    Scan *scan = (Scan *)self;
    Retry retry = retry_with_limit(scan->spec.retry_limit);
    while (!try_next(scan, item, error)) {
        if (!retry_after(&retry, scan->spec.connection, error)) {
            // It has had all its tries.
            error->kind = ERROR_PERMANENT;
            return FAIL_WITHIN(error, "cannot read %s.%s", scan->spec.place.database,
                               scan->spec.place.collection);
        }
    }
    return true;
}

static void destroy(Source *self) {
    Scan *scan = (Scan *)self;
    stream_release(&scan->stream);
    ties_release(&scan->ties);
    buffer_release(&scan->value_bytes);
    buffer_release(&scan->id_bytes);
    g_free(scan);
}

Source *scan_open(const ScanSpec *spec, Range range) {
    Scan *scan = g_new(Scan, 1);
    *scan = (Scan){.base = {next, destroy},
                   .spec = *spec,
                   .stream = {.client = client_open(spec->connection),
                              .wanted_items = spec->wanted_items,
                              .batch_bytes = spec->batch_bytes},
                   .end_value = value_field(range.to, "value"),
                   .end_id = value_field(range.to, "id"),
                   .value = {value_field(range.from, "value"), true},
                   .id = {value_field(range.from, "id"), true},
                   .by_id = !spec->field};
    // A range within one value is part of a large one, whose first ties would be gathered in vain.
    scan->by_id = scan->by_id || (!value_missing(scan->id.value) && !value_missing(last_id_of_value(scan)));
    return &scan->base;
}

const char *scan_order_field(const StepDefinition *step) {
    return g_strcmp0(step->partition.field, "_id") == 0 ? nullptr : step->partition.field;
}

Source *scan_open_step(const StepDefinition *step, const Assignment *assignment, Range range, Error *error) {
    ScanSpec spec = {.connection = connection_named(step->source.connection, error),
                     .place = assignment->source,
                     .from = READ_AS_URI_SAYS,
                     .filter = step->filter,
                     .projection = assignment->projection,
                     .field = scan_order_field(step),
                     .index = assignment->index,
                     .sorts_matches = assignment->sorts_matches,
                     .retry_limit = step->retry_limit,
                     .wanted_items = assignment->allowance,
                     .batch_bytes = assignment->batch_bytes};
    return spec.connection ? scan_open(&spec, range) : nullptr;
}
