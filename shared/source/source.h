// Where a unit's items come from. Each kind is a struct that starts with a Source.
#pragma once

#include "shared/base/error.h"
#include "shared/value/buffer.h"

typedef struct Source Source;
struct Source {
    // At the end, `*item` is missing. It is valid until the next call.
    bool (*next)(Source *self, Value *item, Error *error);
    void (*destroy)(Source *self);
};

static inline void source_destroy(Source *source) {
    source->destroy(source);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Source, source_destroy)

// Takes items end to end, one at least. `*item` is the first, and afterwards the one that follows the last.
// `most_items` is 0 for any number.
GBytes *source_take(Source *source, Value *item, size_t most_bytes, int64_t most_items, Error *error);
