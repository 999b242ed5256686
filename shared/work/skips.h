// The items that a unit has skipped since its last commit.
#pragma once

#include "shared/receipt/reject.h"
#include "shared/work/sink.h"

typedef struct {
    GArray *rejects;
    size_t bytes;
} Skips;

Skips skips_new();
void skips_release(Skips *skips);
void skips_clear(Skips *skips);

// Whether an item's own error may be anything but the end of the step.
bool skips_are_allowed(const Sink *sink);

// Counts the item, which is `number` in its unit. Fails with the reason if this unit alone has used up the
// limit.
bool skips_add(Skips *skips, const Sink *sink, int64_t number, Value item, SkipPhase phase,
               const char *reason, Counts *counts, Error *error);

// Within the unit's transaction. `counts` include these skips, and `committed` are those of the last commit.
bool skips_store(Skips *skips, const Sink *sink, const Counts *committed, const Counts *counts, Error *error);

// The documents that store them, as an array.
bson_t *skips_documents(const Skips *skips, const Sink *sink);
