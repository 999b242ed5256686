// What is found wrong with one step: it is counted, and printed as one JSON line each. Any thread may add.
#pragma once

#include "shared/value/value.h"

#include <stdatomic.h>

typedef enum {
    FINDING_MISSING,
    FINDING_EXTRA,
    FINDING_DIFFERENT,
    FINDING_FAILED,
    FINDING_KINDS,
} FindingKind;

// Set the first three fields; the rest start as zeros.
typedef struct {
    const char *step;
    bool is_silent;
    _Atomic int64_t spare_skips; // failures that count as skipped items

    _Atomic int64_t counts[FINDING_KINDS];
    _Atomic int64_t results;
    _Atomic int64_t skipped;
} Findings;

// Consumes the line's further fields.
void findings_add(Findings *findings, FindingKind kind, bson_t *details);

// For an item whose results cannot be in the target. `key` is a document.
void findings_add_failure(Findings *findings, Value key, const char *reason);

int64_t findings_total(const Findings *findings);

// The counts, for a log event.
bson_t *findings_to_bson(const Findings *findings);

// "2 missing, 1 different". The caller frees it.
char *findings_describe(const Findings *findings);
