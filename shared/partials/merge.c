// Pages arrive in the order of their first keys, and each is held from then until its last key has passed.
#include "shared/partials/merge.h"

#include "shared/partials/gather.h"
#include "shared/partials/spill.h"
#include "shared/source/stream.h"
#include "shared/value/order.h"

typedef struct {
    Value key; // of `partial`
    Value run;
    Value partial;
    const uint8_t *end;
} Page; // once it is admitted, its bytes follow

typedef struct {
    Source base;
    Value from_key; // both may be missing
    Value to_key;
    Stream stream;
    Page ahead; // the key and the run of the next page; its `partial` is the whole document, or missing at
                // the end
    GPtrArray *heap; // of Page, the least first
    Page *least;     // with the partial that was given last; nullptr before the first
} Merge;

static bool comes_before(const Page *page, const Page *other) {
    int order = value_compare(page->key, other->key);
    return (order ? order : value_compare(page->run, other->run)) < 0;
}

static void heap_push(GPtrArray *heap, Page *page) {
    guint place = heap->len;
    g_ptr_array_add(heap, page);
    for (; place > 0 && comes_before(page, heap->pdata[(place - 1) / 2]); place = (place - 1) / 2) {
        heap->pdata[place] = heap->pdata[(place - 1) / 2];
    }
    heap->pdata[place] = page;
}

static void heap_sink_top(GPtrArray *heap) {
    Page *page = heap->pdata[0];
    guint place = 0;
    for (guint child = 1; child < heap->len; place = child, child = (2 * child) + 1) {
        child += child + 1 < heap->len && comes_before(heap->pdata[child + 1], heap->pdata[child]);
        if (!comes_before(heap->pdata[child], page)) {
            break;
        }
        heap->pdata[place] = heap->pdata[child];
    }
    heap->pdata[place] = page;
}

// Afterwards `partial` is missing if the page has no more.
static bool page_move_to(Page *page, const uint8_t *start, Error *error) {
    size_t left = (size_t)(page->end - start);
    page->partial = left >= 5 && read_uint32(start) >= 5 && read_uint32(start) <= left ? value_document(start)
                                                                                       : (Value){};
    page->key = value_field(page->partial, "_id");
    return left == 0 || !value_missing(page->key) ||
           FAIL(error, ERROR_PERMANENT, "a page of partial groups is damaged");
}

static bool page_advance(Page *page, Error *error) {
    return page_move_to(page, page->partial.data + page->partial.size, error);
}

static bool look_ahead(Merge *merge, Error *error) {
    Value stored;
    if (!stream_next(&merge->stream, &stored, error)) {
        return false;
    }
    merge->ahead.partial = stored;
    merge->ahead.key = value_at_path(stored, "first.k");
    merge->ahead.run = value_field(stored, "run");
    return true;
}

static bool admit(Merge *merge, Value stored, Error *error) {
    constexpr size_t BINARY_HEAD = 5;
    g_autofree Page *page = g_malloc(sizeof(Page) + stored.size);
    stored.data = memcpy(page + 1, stored.data, stored.size);
    Value data = value_field(stored, "data");
    if (data.type != BSON_TYPE_BINARY) {
        return FAIL(error, ERROR_PERMANENT, "a page of partial groups has no data");
    }
    page->run = value_field(stored, "run");
    page->end = data.data + data.size;
    bool sound = page_move_to(page, data.data + BINARY_HEAD, error);
    while (sound && !value_missing(page->partial) && !value_missing(merge->from_key) &&
           value_compare(page->key, merge->from_key) < 0) {
        sound = page_advance(page, error);
    }
    if (sound && !value_missing(page->partial)) {
        heap_push(merge->heap, g_steal_pointer(&page));
    }
    return sound;
}

// `*least` is the page with the least partial, or nullptr.
static bool find_least(Merge *merge, Page **least, Error *error) {
    GPtrArray *heap = merge->heap;
    while (!value_missing(merge->ahead.partial) &&
           (heap->len == 0 || comes_before(&merge->ahead, heap->pdata[0]))) {
        if (!admit(merge, merge->ahead.partial, error) || !look_ahead(merge, error)) {
            return false;
        }
    }
    *least = heap->len > 0 ? heap->pdata[0] : nullptr;
    return true;
}

static bool pass_least(Merge *merge, Page **least, Error *error) {
    if (!page_advance(*least, error)) {
        return false;
    }
    if (value_missing((*least)->partial)) {
        g_ptr_array_remove_index_fast(merge->heap, 0);
    }
    if (merge->heap->len > 1) {
        heap_sink_top(merge->heap);
    }
    return find_least(merge, least, error);
}

static bool next(Source *self, Value *item, Error *error) {
    Merge *merge = (Merge *)self;
    bool found = merge->least ? pass_least(merge, &merge->least, error)
                              : look_ahead(merge, error) && find_least(merge, &merge->least, error);
    bool is_within = found && merge->least &&
                     (value_missing(merge->to_key) || value_compare(merge->least->key, merge->to_key) < 0);
    *item = is_within ? merge->least->partial : (Value){};
    return found;
}

static void destroy(Source *self) {
    Merge *merge = (Merge *)self;
    stream_release(&merge->stream);
    g_ptr_array_unref(merge->heap);
    g_free(merge);
}

static void append_key_bound(bson_t *filter, const char *name, const char *comparison, Value key) {
    if (!value_missing(key)) {
        g_autoptr(bson_t) wrapped = bson_new();
        value_append_to(wrapped, "k", key);
        BCON_APPEND(filter, name, "{", comparison, BCON_DOCUMENT(wrapped), "}");
    }
}

Source *merge_open(Connection *connection, const Assignment *assignment, Grouping *grouping, Range range) {
    Merge *merge = g_new(Merge, 1);
    *merge = (Merge){.base = {next, destroy},
                     .from_key = value_field(range.from, "id"),
                     .to_key = value_field(range.to, "id"),
                     .stream.client = client_open(connection),
                     .heap = g_ptr_array_new_with_free_func(g_free)};
    bson_t *filter = BCON_NEW("level", BCON_INT64(assignment->level));
    append_key_bound(filter, "first", "$lt", merge->to_key);
    append_key_bound(filter, "last", "$gte", merge->from_key);
    g_autoptr(bson_t) runs = bson_new();
    value_append_to(runs, "$gte", value_field(assignment->context, "first_run"));
    value_append_to(runs, "$lte", value_field(assignment->context, "last_run"));
    if (!bson_empty(runs)) {
        BSON_APPEND_DOCUMENT(filter, "run", runs);
    }
    g_autoptr(bson_t) order = pages_order();
    g_autoptr(bson_t) index = pages_index();
    stream_find(&merge->stream, assignment->source, filter,
                BCON_NEW("sort", BCON_DOCUMENT(order), "hint", BCON_DOCUMENT(index)), READ_PRIMARY);
    return gather_open(&merge->base, grouping);
}
