// A step's `partition`: how its source is split, and who reads the parts.
#pragma once

#include "shared/base/error.h"
#include "shared/value/value.h"

typedef enum {
    SPLIT_NONE,
    // From the longest to the shortest:
    SPLIT_YEAR,
    SPLIT_MONTH,
    SPLIT_DAY,
    SPLIT_HOUR,
    SPLIT_KEY,
    SPLIT_CUSTOM, // a script lists the partitions, and each reads what its own filter matches
} Split;

typedef enum {
    HANDLER_CHUNKS, // also that of a step with no `partition`
    HANDLER_REMOTE,
    HANDLER_LOCAL,
} Handler;

constexpr int64_t MAX_PARTITIONS = 100'000;

// Its Values and texts live as long as the step. It is all zeros for a step with no `partition`.
typedef struct {
    const char *field; // a dotted path; nullptr for custom partitions
    Split by;
    Split outer;   // the first of two levels, else SPLIT_NONE
    int64_t count; // of key ranges
    Value from;    // both may be missing; unless the split is by key, they are dates
    Value to;
    const char *timezone; // nullptr for UTC
    int64_t grid;         // 0 for as many as the workers can take
    Handler handler;
    uint64_t date_bytes[2]; // of a `from` and a `to` that were written as text
} Partitioning;

// Reads a step's `partition`, if it has one, into a result that starts as zeros and never moves.
bool partitioning_read(Value step, Partitioning *partitioning, Error *error);

// `from`, or else `to`; they have one type.
static inline Value partitioning_bound(const Partitioning *partitioning) {
    return value_missing(partitioning->from) ? partitioning->to : partitioning->from;
}

// A new reference.
GTimeZone *partitioning_zone(const Partitioning *partitioning);

// As the job file spells them; SPLIT_NONE is "none".
const char *split_name(Split split);
const char *handler_name(Handler handler);
