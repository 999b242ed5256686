// One query for the documents that match any of several keys, and their sorting out by key.
#pragma once

#include "shared/pipeline/surroundings.h"
#include "shared/value/buffer.h"

typedef struct {
    const Database *database;
    const char *collection;
    const char *field;
    const char *const *path; // of the field
} Foreign;

// `matches` is an array in `_id` order, and valid only during the call.
typedef void (*Answer)(void *context, Value key, Value matches);

typedef enum {
    QUERY_ANSWERED,
    QUERY_TOO_LARGE, // the matches pass `most_bytes`, and no key was answered
    QUERY_FAILED,
} QueryOutcome;

// The keys differ, none is undefined, and null comes only alone.
QueryOutcome query_keys(const Foreign *foreign, const Value *keys, uint32_t count, size_t most_bytes,
                        Answer answer, void *context, Error *error);

// Sorts the Values by `_id`, and makes them the buffer's one array.
Value matches_in_order(GArray *documents, Buffer *buffer);
