#include "shared/partials/gather.h"

#include "shared/value/order.h"

typedef struct {
    Source base;
    Source *partials;
    Grouping *grouping;
    bool started;
    Value ahead;
    Buffer first; // the first partial of the key in hand
} Gather;

static bool look_ahead(Gather *gather, Error *error) {
    gather->started = true;
    return gather->partials->next(gather->partials, &gather->ahead, error);
}

static bool next(Source *self, Value *item, Error *error) {
    Gather *gather = (Gather *)self;
    *item = (Value){};
    if (!gather->started && !look_ahead(gather, error)) {
        return false;
    }
    if (value_missing(gather->ahead)) {
        return true;
    }
    *item = buffer_hold(&gather->first, gather->ahead);
    Value key = value_field(*item, "_id");
    for (bool merging = false; look_ahead(gather, error); merging = true) {
        if (value_missing(gather->ahead) || value_compare(value_field(gather->ahead, "_id"), key) != 0) {
            return !merging || grouping_take_merged(gather->grouping, item, error);
        }
        if ((!merging && !grouping_merge(gather->grouping, *item, error)) ||
            !grouping_merge(gather->grouping, gather->ahead, error)) {
            break;
        }
    }
    return false;
}

static void destroy(Source *self) {
    Gather *gather = (Gather *)self;
    source_destroy(gather->partials);
    buffer_release(&gather->first);
    g_free(gather);
}

Source *gather_open(Source *partials, Grouping *grouping) {
    Gather *gather = g_new(Gather, 1);
    *gather = (Gather){.base = {next, destroy}, .partials = partials, .grouping = grouping};
    return &gather->base;
}
