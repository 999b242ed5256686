#include "reader_node/step/merge_plan.h"

#include "shared/partials/spill.h"
#include "shared/source/position.h"
#include "shared/source/stream.h"
#include "shared/value/order.h"

constexpr int HELD_PAGES = 512;
constexpr int COMBINED_RUNS = HELD_PAGES / 2;
constexpr int64_t MERGED_RANGES = 64;
constexpr int64_t LEAST_RANGE_BYTES = 512 << 10;

typedef struct {
    Stream stream;
    Place partials;
    int64_t level;
} Level;

static void level_release(Level *level) {
    stream_release(&level->stream);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Level, level_release)

// Consumes the `$group`, and sorts what it gives.
static void group_pages(Level *level, bson_t *group) {
    bson_t *stages = BCON_NEW("0", "{", "$match", "{", "level", BCON_INT64(level->level), "}", "}");
    array_push(stages, 1, group);
    array_push(stages, 2, BCON_NEW("$sort", "{", "_id", BCON_INT32(1), "}"));
    stream_aggregate(&level->stream, level->partials, stages, READ_PRIMARY);
}

static int by_key(const void *left, const void *right, [[maybe_unused]] void *context) {
    return value_compare(value_of_bson(left), value_of_bson(right));
}

// `held` has the last keys of the pages that a merge would hold on reaching this one.
static bool may_hold(GSequence *held, Value page) {
    Value first = value_field(page, "first");
    while (!g_sequence_is_empty(held) &&
           value_compare(value_of_bson(g_sequence_get(g_sequence_get_begin_iter(held))), first) < 0) {
        g_sequence_remove(g_sequence_get_begin_iter(held));
    }
    if (value_compare(first, value_field(page, "last")) != 0) {
        g_sequence_insert_sorted(held, value_to_bson(value_field(page, "last")), by_key, nullptr);
    }
    return g_sequence_get_length(held) <= HELD_PAGES;
}

// Leaves `cuts` empty if the pages overlap too much.
static bool cut_by_size(Level *level, GPtrArray *cuts, Error *error) {
    Value page;
    group_pages(level, BCON_NEW("$group", "{", "_id", BCON_NULL, "size", "{", "$sum", "$size", "}", "}"));
    if (!stream_next(&level->stream, &page, error)) {
        return false;
    }
    int64_t range_bytes = MAX(value_integer(value_field(page, "size")) / MERGED_RANGES, LEAST_RANGE_BYTES);
    g_autoptr(bson_t) order = pages_order();
    g_autoptr(bson_t) fields =
        BCON_NEW("_id", BCON_INT32(0), "first", BCON_INT32(1), "last", BCON_INT32(1), "size", BCON_INT32(1));
    stream_find(&level->stream, level->partials, BCON_NEW("level", BCON_INT64(level->level)),
                BCON_NEW("sort", BCON_DOCUMENT(order), "projection", BCON_DOCUMENT(fields)), READ_PRIMARY);
    g_autoptr(GSequence) held = g_sequence_new((GDestroyNotify)bson_destroy);
    g_ptr_array_add(cuts, bson_new());
    for (int64_t bytes = 0; stream_next(&level->stream, &page, error);
         bytes += value_integer(value_field(page, "size"))) {
        if (value_missing(page)) {
            g_ptr_array_add(cuts, bson_new());
            return true;
        }
        if (!may_hold(held, page)) {
            g_ptr_array_set_size(cuts, 0);
            return true;
        }
        g_autoptr(bson_t) cut =
            bytes >= range_bytes ? position_at(nullptr, value_at_path(page, "first.k")) : nullptr;
        if (cut && by_key(cut, cuts->pdata[cuts->len - 1], nullptr) > 0) {
            g_ptr_array_add(cuts, g_steal_pointer(&cut));
            bytes = 0;
        }
    }
    return false;
}

static void add_runs(Plan *plan, const bson_t *first, const bson_t *last) {
    bson_t *context = BCON_NEW("first_run", BCON_DOCUMENT(first), "last_run", BCON_DOCUMENT(last));
    plan_add_range(plan, plan_add_partition(plan, nullptr, context), (Range){POSITION_OPEN, POSITION_OPEN});
}

static bool plan_combining(Level *level, Plan *plan, Error *error) {
    plan->duty = DUTY_COMBINE;
    group_pages(level, BCON_NEW("$group", "{", "_id", "$run", "}"));
    g_autoptr(GPtrArray) runs = document_list_new();
    for (Value run; stream_next(&level->stream, &run, error);) {
        if (runs->len == COMBINED_RUNS || (value_missing(run) && runs->len > 0)) {
            add_runs(plan, runs->pdata[0], runs->pdata[runs->len - 1]);
            g_ptr_array_set_size(runs, 0);
        }
        if (value_missing(run)) {
            return true;
        }
        g_ptr_array_add(runs, value_to_bson(value_field(run, "_id")));
    }
    return false;
}

bool merge_plan(StepRun *run, const Phase *phase, Plan *plan, Error *error) {
    Collection partials = step_run_partials(run);
    g_auto(Level) level = {
        .stream.client = client_open(partials.connection),
        .partials = {partials.database, partials.name, step_run_field(run, "partials_uuid")},
        .level = phase->level};
    g_autoptr(GPtrArray) cuts = document_list_new();
    if (!cut_by_size(&level, cuts, error)) {
        return false;
    }
    plan->duty = DUTY_MERGE;
    plan_add_cuts(plan, cuts);
    return cuts->len > 0 || plan_combining(&level, plan, error);
}
