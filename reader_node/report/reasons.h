// Rejects grouped by reason, in bounded memory. A reason is a phase and an error without what changes from
// item to item: numbers, quoted values and documents.
#pragma once

#include "shared/value/value.h"

typedef struct {
    char *phase;
    char *first_error;
    uint64_t varying; // a bit for each value in that error that is not the same in all
    int64_t count;
    GPtrArray *examples; // the `_id`s of its first few, each as a bson_t
} Reason;

typedef struct {
    GPtrArray *reasons;
    GHashTable *by_key;
    GString *key;
    int64_t count; // also of those whose reasons found no room
} Reasons;

Reasons reasons_new();
void reasons_release(Reasons *reasons);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reasons, reasons_release)

// `reject` has the `_id`, `phase` and `error` of a stored one.
void reasons_add(Reasons *reasons, Value reject);

// Its error, with "…" for the values that vary. The caller frees it.
char *reason_describe(const Reason *reason);

// Puts the commonest first.
void reasons_rank(Reasons *reasons);
