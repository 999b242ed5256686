// Where a unit's items come from. Each kind is a struct that starts with a Source.
#pragma once

#include "shared/base/error.h"
#include "shared/value/value.h"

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
