#include "reader_node/step/glimpse.h"

#include "shared/source/estimate.h"
#include "shared/source/position.h"
#include "shared/source/stream.h"
#include "shared/work/key_list.h"

constexpr int64_t LEAST_ALLOWED = 1000;
constexpr int64_t ALLOWED_SHARE = 4;
constexpr int64_t PAGE_IDS = 1000;
constexpr size_t PAGE_BYTES = 1 << 20;

typedef struct {
    Glimpse *glimpse;
    const Approach *approach;
    Place place;
    Stream ids;
    Stream matches;
    bool ended;
    int64_t wanted; // still
    Found found;
    void *context;
} Walk;

static void walk_release(Walk *walk) {
    stream_release(&walk->ids);
    stream_release(&walk->matches);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Walk, walk_release)

Glimpse glimpse_new(Collection collection) {
    int64_t share = estimate_items(collection, (Value){}) / ALLOWED_SHARE;
    return (Glimpse){collection, READ_AS_URI_SAYS, .allowed = CLAMP(share, LEAST_ALLOWED, MOST_GLIMPSED)};
}

static void add_conditions(GArray *conditions, Value filter) {
    FOR_EACH_FIELD (condition, filter) {
        if (!g_str_equal(condition.name, "$and")) {
            g_array_append_val(conditions, condition);
            continue;
        }
        FOR_EACH_FIELD (part, condition.value) {
            add_conditions(conditions, part.value);
        }
    }
}

GArray *filter_conditions(Value filter) {
    GArray *conditions = g_array_new(false, false, sizeof(Field));
    add_conditions(conditions, filter);
    return conditions;
}

// A $text chooses its own index, and refuses to be told.
static void append_hint(bson_t *options, const char *index, Value filter) {
    g_autoptr(GArray) conditions = filter_conditions(filter);
    for (guint number = 0; number < conditions->len; number++) {
        if (g_str_equal(g_array_index(conditions, Field, number).name, "$text")) {
            return;
        }
    }
    if (index) {
        BSON_APPEND_UTF8(options, "hint", index);
    } else {
        BCON_APPEND(options, "hint", "{", "_id", BCON_INT32(1), "}");
    }
}

// One more than is allowed tells whether that was all.
static void open_ids(Walk *walk) {
    const Approach *approach = walk->approach;
    bson_t *options = BCON_NEW("projection", "{", "_id", BCON_INT32(1), "}", "limit",
                               BCON_INT64(walk->glimpse->allowed - walk->glimpse->examined + 1));
    if (approach->field || !approach->index) {
        BCON_APPEND(options, "sort", "{", approach->field ? approach->field : "_id", BCON_INT32(1), "}");
    }
    append_hint(options, approach->index, approach->guide);
    stream_find(&walk->ids, walk->place, value_to_bson(approach->guide), options, walk->glimpse->from);
}

static bool list_ids(Walk *walk, int64_t count, KeyList *ids, Error *error) {
    Glimpse *glimpse = walk->glimpse;
    for (size_t bytes = 0; count > 0 && bytes < PAGE_BYTES; count--) {
        Value listed;
        if (!stream_next(&walk->ids, &listed, error)) {
            return false;
        }
        walk->ended = value_missing(listed) || glimpse->examined >= glimpse->allowed;
        if (walk->ended) {
            glimpse->cut_short |= !value_missing(listed);
            break;
        }
        key_list_add(ids, listed);
        bytes += listed.size;
        glimpse->examined++;
    }
    return true;
}

// Consumes `among`.
static bool take_matches(Walk *walk, bson_t *among, Error *error) {
    const Approach *approach = walk->approach;
    g_autoptr(bson_t) order = approach->field ? BCON_NEW(approach->field, BCON_INT32(1)) : bson_new();
    BSON_APPEND_INT32(order, "_id", 1);
    bson_t *options = BCON_NEW("sort", BCON_DOCUMENT(order), "limit", BCON_INT64(walk->wanted));
    append_hint(options, nullptr, approach->filter);
    stream_find(&walk->matches, walk->place, filter_both(among, value_to_bson(approach->filter)), options,
                walk->glimpse->from);
    for (Value document; walk->wanted > 0;) {
        if (!stream_next(&walk->matches, &document, error)) {
            return false;
        }
        if (value_missing(document)) {
            break;
        }
        walk->wanted = walk->found(walk->context, document) ? walk->wanted - 1 : 0;
    }
    return true;
}

bool glimpse_take(Glimpse *glimpse, const Approach *approach, int64_t wanted, Found found, void *context,
                  Error *error) {
    Collection collection = glimpse->collection;
    g_auto(Walk) walk = {glimpse,
                         approach,
                         {.database = collection.database, .collection = collection.name},
                         {.client = client_open(collection.connection)},
                         {.client = client_open(collection.connection)},
                         .wanted = wanted,
                         .found = found,
                         .context = context};
    open_ids(&walk);
    for (int64_t page = MIN(wanted, PAGE_IDS); !walk.ended && walk.wanted > 0;
         page = MIN(4 * page, PAGE_IDS)) {
        g_auto(KeyList) ids = key_list_new(ID_KEY);
        bool good = list_ids(&walk, approach->singly ? 1 : page, &ids, error);
        guint next = 0;
        for (bson_t *among; good && walk.wanted > 0 && (among = key_list_filter(&ids, &next));) {
            good = take_matches(&walk, among, error);
        }
        if (!good) {
            return FAIL_WITHIN(error, "cannot read %s.%s", collection.database, collection.name);
        }
    }
    return true;
}
