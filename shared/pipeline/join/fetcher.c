#include "shared/pipeline/join/fetcher.h"

#include "shared/pipeline/join/cache.h"
#include "shared/pipeline/join/memo.h"

// What one query for several keys may bring. A tray that wants more is fetched in runs, as it is processed.
constexpr size_t RUN_BYTES = 8 << 20;
// These keep a query within the server's limit on a command.
constexpr size_t RUN_KEY_BYTES = 4 << 20;
constexpr size_t CLAUSE_BYTES = 32;
// Past this, further keys get a query each.
constexpr size_t NOTED_BYTES = 16 << 20;

// Stands in the cache for matches that do not fit in a document.
static const Value TOO_MANY = {.type = BSON_TYPE_MAXKEY};

struct Fetcher {
    Foreign foreign;
    Shelf *shelf;
    Memo overflow; // what the shelf had no room for
    bool noting;
    Memo noted;
    GArray *wanted;   // the noted keys, in the order in which they will be needed
    guint fetched;    // how many of those
    guint run_length; // the most keys in a query
    size_t run_bytes; // that the last one brought
};

Fetcher *fetcher_new(Foreign foreign) {
    Fetcher *fetcher = g_new(Fetcher, 1);
    *fetcher = (Fetcher){
        .foreign = foreign, .wanted = g_array_new(false, false, sizeof(Value)), .run_length = G_MAXINT};
    return fetcher;
}

void fetcher_destroy(Fetcher *fetcher) {
    g_clear_pointer(&fetcher->shelf, shelf_let_go);
    memo_release(&fetcher->overflow);
    memo_release(&fetcher->noted);
    g_array_unref(fetcher->wanted);
    g_free(fetcher);
}

static void start_tray(Fetcher *fetcher) {
    const Foreign *foreign = &fetcher->foreign;
    // A collection's name has no `$`.
    g_autofree char *name =
        g_strjoin("$", foreign->database->cache_scope, foreign->collection, foreign->field, nullptr);
    Shelf *shelf = shelf_hold(name);
    g_clear_pointer(&fetcher->shelf, shelf_let_go);
    fetcher->shelf = shelf;
    memo_clear(&fetcher->overflow);
    memo_clear(&fetcher->noted);
    g_array_set_size(fetcher->wanted, 0);
    fetcher->fetched = 0;
}

static Value at_hand(const Fetcher *fetcher, Value key) {
    Value matches = shelf_get(fetcher->shelf, key);
    return value_missing(matches) ? memo_get(&fetcher->overflow, key) : matches;
}

static void keep(void *context, Value key, Value matches) {
    Fetcher *fetcher = context;
    fetcher->run_bytes += matches.size;
    if (!shelf_put(fetcher->shelf, key, matches, fetcher->foreign.database->cache_bytes) &&
        value_missing(memo_get(&fetcher->overflow, key))) {
        memo_put(&fetcher->overflow, key, matches);
    }
}

static QueryOutcome ask(Fetcher *fetcher, const Value *keys, guint count, Error *error) {
    if (fetcher->overflow.arena.bytes > RUN_BYTES + (RUN_BYTES / 2)) {
        memo_clear(&fetcher->overflow);
    }
    fetcher->run_bytes = 0;
    QueryOutcome outcome = query_keys(&fetcher->foreign, keys, count,
                                      count == 1 ? MAX_DOCUMENT_BYTES : RUN_BYTES, keep, fetcher, error);
    if (outcome == QUERY_TOO_LARGE && count == 1) {
        keep(fetcher, *keys, TOO_MANY);
        return QUERY_ANSWERED;
    }
    return outcome;
}

static guint keys_in_run(const Fetcher *fetcher, const Value *keys) {
    guint most = MIN(fetcher->run_length, fetcher->wanted->len - fetcher->fetched);
    size_t clause_bytes = CLAUSE_BYTES + strlen(fetcher->foreign.field);
    size_t bytes = keys[0].size;
    guint count = 1;
    for (; count < most && bytes + keys[count].size < RUN_KEY_BYTES; count++) {
        bytes += keys[count].size + clause_bytes;
    }
    return count;
}

static bool fetch_run(Fetcher *fetcher, Error *error) {
    const Value *keys = &g_array_index(fetcher->wanted, Value, fetcher->fetched);
    for (;;) {
        guint count = keys_in_run(fetcher, keys);
        QueryOutcome outcome = ask(fetcher, keys, count, error);
        if (outcome == QUERY_FAILED) {
            return false;
        }
        if (outcome == QUERY_ANSWERED) {
            bool could_take_more = count == fetcher->run_length && fetcher->run_bytes < RUN_BYTES / 4;
            fetcher->run_length *= could_take_more ? 2 : 1;
            fetcher->fetched += count;
            return true;
        }
        fetcher->run_length = count / 2;
    }
}

void fetcher_note(Fetcher *fetcher, Value key) {
    if (!fetcher->noting) {
        start_tray(fetcher);
        fetcher->noting = true;
    }
    if (key.type != BSON_TYPE_NULL && fetcher->noted.arena.bytes < NOTED_BYTES &&
        value_missing(shelf_get(fetcher->shelf, key)) && value_missing(memo_get(&fetcher->noted, key))) {
        uint32_t number = GUINT32_TO_LE(fetcher->wanted->len);
        Pair noted = memo_put(&fetcher->noted, key, (Value){(const uint8_t *)&number, 4, BSON_TYPE_INT32});
        g_array_append_val(fetcher->wanted, noted.key);
    }
}

bool fetcher_fetch(Fetcher *fetcher, Error *error) {
    fetcher->noting = false;
    return fetcher->fetched == fetcher->wanted->len || fetch_run(fetcher, error);
}

static bool fetch_missing(Fetcher *fetcher, Value key, Error *error) {
    Value number = memo_get(&fetcher->noted, key);
    if (value_missing(number) || read_uint32(number.data) < fetcher->fetched) {
        return ask(fetcher, &key, 1, error) == QUERY_ANSWERED;
    }
    fetcher->fetched = read_uint32(number.data);
    return fetch_run(fetcher, error);
}

bool fetcher_get(Fetcher *fetcher, Value key, Value *matches, Error *error) {
    if (!fetcher->shelf) {
        start_tray(fetcher);
    }
    Value found = at_hand(fetcher, key);
    if (value_missing(found)) {
        if (!fetch_missing(fetcher, key, error)) {
            return false;
        }
        found = at_hand(fetcher, key);
    }
    *matches = found.type == TOO_MANY.type ? (Value){} : found;
    return true;
}
