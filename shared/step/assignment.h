// What travels with a unit of work, and what comes back. An assignment holds all that a worker needs, so
// that workers keep nothing between units. Both structs point into the bytes that they were read from.
#pragma once

#include "shared/base/error.h"
#include "shared/step/counts.h"
#include "shared/step/range.h"

typedef enum {
    PATH_TRANSACTION, // the items and the receipt commit together
    PATH_BY_KEY,      // plain inserts into a private collection, where a duplicate can only be a replay
} WritePath;

typedef struct {
    const char *job;
    const char *instance;
    Value step;             // the bound definition
    const char *repository; // the database that holds the receipts, in the target's cluster
    Value source_uuid;
    const char *destination; // the collection to write to, in the target's database
    Value destination_uuid;
    WritePath path;
    const char *id_seed;

    const char *plan;
    int64_t ticket;
    int64_t partition;
    const char *partition_name; // or nullptr
    Range range;
    Value range_end; // of the unfinished range that this one was cut from
    int64_t losses;  // the workers that died while they had it
} Assignment;

GBytes *assignment_encode(const Assignment *assignment);
bool assignment_decode(GBytes *body, Assignment *assignment, Error *error);

// A ticket is the number of an execution and that of one of its units, so tickets only ever grow.
static inline int64_t ticket_of(int64_t execution, int64_t unit) {
    return (execution << 32) + unit;
}

static inline int64_t ticket_unit(int64_t ticket) {
    return ticket & UINT32_MAX;
}

typedef struct {
    const char *error; // nullptr if the unit is done
    Counts counts;     // the whole unit's if it is done; else only `rollbacks` that its receipt lacks
} Report;

GBytes *report_encode(const Report *report);
Report report_decode(GBytes *body);
