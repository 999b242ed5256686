// Runs a pipeline with a `$group` as the engine does, but in memory. Lists are of bson_t, which they own.
// A failure fails the test.
#pragma once

#include "shared/pipeline/grouping.h"

typedef struct {
    bson_t *definition;
    Pipeline *pipeline; // nullptr if it was refused
    Grouping *grouping;
    Error error;
} Folding;

// Stages with commas between them, as for json().
Folding folding_open(const char *stages);
void folding_close(Folding *folding);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Folding, folding_close)

// Documents with commas between them, as for json().
GPtrArray *folding_list_of(const char *documents);

// An Emit that adds to a list.
bool folding_collect(void *list, Value document, Error *error);

// Folds the items, and drains after each with the chance `cut_percent`, and at the end. Returns the partials
// in the order that they were drained.
GPtrArray *folding_fold(Folding *folding, const GPtrArray *items, GRand *random, int cut_percent);

// Merges the partials from `start` up to `end` by key, and adds them to `merged` in the order of their keys.
void folding_merge(Folding *folding, const GPtrArray *partials, guint start, guint end, GPtrArray *merged);

// Merges all the partials, and returns their results.
GPtrArray *folding_finish(Folding *folding, const GPtrArray *partials);

Value folding_key(const bson_t *document);

// Stable.
void folding_sort_by_key(GPtrArray *list);
