#include "reader_node/preview/sample_groups.h"

#include "shared/partials/gather.h"
#include "shared/value/order.h"

typedef struct {
    Source base;
    const GPtrArray *partials;
    guint given;
} Listing;

static bool next(Source *self, Value *item, [[maybe_unused]] Error *error) {
    Listing *listing = (Listing *)self;
    const GPtrArray *partials = listing->partials;
    *item = listing->given < partials->len ? value_of_bson(partials->pdata[listing->given++]) : (Value){};
    return true;
}

static void destroy(Source *self) {
    g_free(self);
}

static int by_key(const void *left, const void *right) {
    return value_compare(value_field(value_of_bson(*(const bson_t *const *)left), "_id"),
                         value_field(value_of_bson(*(const bson_t *const *)right), "_id"));
}

bool sample_groups_merge(const StepDefinition *step, GPtrArray *partials, int64_t most, Tray *tray,
                         int64_t *count, Error *error) {
    g_autoptr(Pipeline) pipeline = pipeline_new(step->process, error);
    if (!pipeline) {
        return false;
    }
    // The sort is stable, so the partials of one key stay in source order.
    g_ptr_array_sort(partials, by_key);
    Listing *listing = g_new(Listing, 1);
    *listing = (Listing){{next, destroy}, partials, 0};
    g_autoptr(Source) groups = gather_open(&listing->base, pipeline_grouping(pipeline));
    g_auto(Buffer) kept = {};
    *count = 0;
    for (Value group; groups->next(groups, &group, error);) {
        if (value_missing(group)) {
            return tray_fill(tray, g_bytes_new(kept.data, kept.size), error);
        }
        if (++*count <= most) {
            buffer_append(&kept, group.data, group.size);
        }
    }
    return false;
}
