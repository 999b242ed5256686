// What travels with a unit of work, and what comes back. An assignment holds all that a worker needs, so
// that workers keep nothing between units. Both structs point into the bytes that they were read from.
#pragma once

#include "shared/base/error.h"
#include "shared/step/counts.h"
#include "shared/step/place.h"
#include "shared/step/range.h"

// What is done with a unit's items.
typedef enum {
    DUTY_WRITE,   // from the source, through the pipeline, into the destination
    DUTY_FOLD,    // from the source into partial groups
    DUTY_COMBINE, // from many runs of partial groups into one
    DUTY_MERGE,   // from partial groups, through the rest of the pipeline, into the destination
    DUTY_PUBLISH, // from a rebuild's staging collection into its scope in the target
    DUTY_COUNT,
} Duty;

static inline bool duty_reads_source(Duty duty) {
    return duty == DUTY_WRITE || duty == DUTY_FOLD;
}

static inline bool duty_gives_results(Duty duty) {
    return duty == DUTY_WRITE || duty == DUTY_MERGE;
}

// What a duty's counts add to the step's. A later phase's items are not the source's, and partial groups are
// no results.
static inline Counts duty_step_counts(Duty duty, Counts counts) {
    counts.read = duty_reads_source(duty) ? counts.read : 0;
    counts.written = duty_gives_results(duty) ? counts.written : 0;
    return counts;
}

typedef enum {
    PATH_TRANSACTION, // the items and the receipt commit together
    PATH_BY_KEY,      // plain inserts into a private collection, where a duplicate can only be a replay
    PATH_RETURN,      // the results go back to the reader as a piece of a file, and there is no receipt
} WritePath;

// How much one commit holds by default. More gains little, and larger transactions are slower.
constexpr size_t LEAST_COMMIT_BYTES = 1 << 20;
constexpr size_t LARGEST_COMMIT_BYTES = 4 << 20;

typedef struct {
    const char *job;
    const char *instance;
    Value step; // the bound definition
    Value params;
    Value job_context; // both as they were when the phase started
    Value step_context;
    int64_t now;            // when the instance started
    const char *repository; // the database that holds the receipts, in the target's cluster
    Duty duty;
    Place source;       // on the target's connection, unless the duty reads the step's source
    Value index;        // {name, key} of the source's index on the partition's field
    Value projection;   // of the source's items; missing or empty for all their fields
    bool sorts_matches; // as in a ScanSpec; only the reader scans so, and it is not sent
    int64_t level;      // of the partial groups that are read
    Place destination;  // on the target's connection
    Value shard_key;    // of the destination; may be missing
    Place origin;       // the step's source, whatever the duty; its UUID may be missing
    WritePath path;
    size_t commit_bytes; // of a range's items
    size_t batch_bytes;  // of the source's cursor, or 0 for the default
    const char *id_seed;

    const char *plan;
    int64_t ticket;
    int64_t partition;
    const char *partition_name; // or nullptr
    Value context;
    Value bundle; // if the range is several partitions: an array of their `{name, from}`; else missing
    Range range;
    Value range_end;   // of the unfinished range that this one was cut from
    int64_t losses;    // the workers that died while they had it
    int64_t allowance; // the unit is given back after this many more items; 0 for any number
    bool handed_back;  // by the last attempt's worker, which has thus left no transaction open
    Value replayed;    // if the items are rejects: an array of their `_id`s, each deleted as its item commits
    Value resume; // on PATH_RETURN, in place of a receipt: the `reached` and `counts` of the last piece, or
                  // missing
} Assignment;

// How much to commit of the items from this one on. Large ones are written so fast that the commit itself
// would take a tenth of the time.
static inline size_t assignment_commit_bytes(const Assignment *assignment, Value first) {
    constexpr uint32_t LARGE_ITEM_BYTES = 512;
    bool doubles = assignment->path == PATH_BY_KEY && first.size > LARGE_ITEM_BYTES;
    return MAX(assignment->commit_bytes, doubles ? 2 * LEAST_COMMIT_BYTES : 0);
}

GBytes *assignment_encode(const Assignment *assignment);
bool assignment_decode(GBytes *body, Assignment *assignment, Error *error);

// A ticket is the number of an execution and that of one of its units, so tickets only ever grow.
static inline int64_t ticket_of(int64_t execution, int64_t unit) {
    return (execution << 32) + unit;
}

static inline int64_t ticket_execution(int64_t ticket) {
    return ticket >> 32;
}

static inline int64_t ticket_unit(int64_t ticket) {
    return ticket & UINT32_MAX;
}

typedef struct {
    const char *error; // nullptr if the unit is done
    Counts counts;     // the whole unit's if it is done; else only `rollbacks` that its receipt lacks
    Value collected;   // an array of what the scripts' collectors gave, or missing
    Value shares;      // of a bundle: an array of the counts of each partition that it has reached

    // On PATH_RETURN, where a unit reports after each piece:
    Value reached; // missing if the piece is its last
    Value rejects; // an array of the documents that store the piece's skipped items
} Report;

// For a bson_t that stands for an array; missing if it is empty or nullptr.
static inline Value report_list(const bson_t *array) {
    return array && !bson_empty(array) ? (Value){bson_get_data(array), array->len, BSON_TYPE_ARRAY}
                                       : (Value){};
}

GBytes *report_encode(const Report *report);
Report report_decode(GBytes *body);

// An assignment's `resume` for what follows the report's piece.
bson_t *report_resume(const Report *report);
