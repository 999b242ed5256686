// What a step has still to do: for each partition, the ranges that remain. This is the checkpoint. A step
// that is not partitioned has one partition. No socket, clock or database is used here.
#pragma once

#include "shared/base/threads.h"
#include "shared/step/assignment.h"

// A Range that owns its positions.
typedef struct {
    GBytes *from;
    GBytes *to;
} Span;

Span span_new(Range range);
void span_release(Span *span);
Range span_range(const Span *span);

typedef struct {
    int64_t number;
    char *name; // nullptr if the step is not partitioned
    bson_t *context;
    GArray *remaining; // of Span, in source order
    Counts counts;
    int64_t through;    // the last ticket whose work these include
    int64_t file_bytes; // the size of the step's output file with that work, or 0
    int64_t started_at; // by the wall clock, for the report; 0 if not known
    int64_t ended_at;
    bool joins_next; // the two are small enough for one bundle
    bool changed;    // since it was stored
    bool just_begun; // its start is not stored, and waits for a write that is due anyway
} Partition;

typedef struct {
    char *id;
    Duty duty;
    GPtrArray *partitions;
    Counts counts;            // of all partitions
    size_t unfinished;        // partitions
    GArray *recorded_tickets; // since the last checkpoint
    Monitor monitor;          // guards what plan_record changes
} Plan;

// Work that is known to be committed.
typedef struct {
    int64_t ticket; // 0 if no receipt tells of it
    int64_t partition;
    Range done;      // `to` is missing if there are only counts
    Value range_end; // tells which remaining range it lies in
    Counts counts;
    int64_t file_bytes;
    bool goes_on; // in the next partition, which still needs the receipt
} Progress;

Plan *plan_new(const char *id);
void plan_destroy(Plan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Plan, plan_destroy)

// Consumes `context`.
Partition *plan_add_partition(Plan *plan, const char *name, bson_t *context);
void plan_add_range(Plan *plan, Partition *partition, Range range);

// Adds a nameless partition for each range between neighbours in an array of bson_t positions.
void plan_add_cuts(Plan *plan, const GPtrArray *cuts);

// Takes the work out of what remains. A partition's tickets must come in order, though some may be left out,
// and their ranges then remain; one that was recorded before is ignored. False if it fits no range.
bool plan_record(Plan *plan, const Progress *progress);

// A unit's Progress in each partition. Only a bundle has `shares`, as in a Report, and so more than one. Each
// is valid until it is recorded.
GArray *plan_split(Plan *plan, const Progress *progress, Value shares);

// A partition keeps its first start, across restarts too.
void plan_note_start(Plan *plan, int64_t number, int64_t now);
void plan_note_end(Plan *plan, int64_t number, int64_t now);

// A ticket up to which all are recorded, or 0. Partitions get their tickets in order.
int64_t plan_recorded_through(Plan *plan);

Counts plan_counts(Plan *plan);
size_t plan_unfinished(Plan *plan);
