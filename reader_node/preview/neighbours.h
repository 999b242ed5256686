// Answers a preview's `$lookup`s. A query that would scan a collection sees only its first documents.
#pragma once

#include "reader_node/step/survey.h"
#include "shared/pipeline/surroundings.h"

// Set `survey`; the rest start as zeros.
typedef struct {
    const Survey *survey;
    char *cut_short; // says which look-up saw only a part, or nullptr; the owner frees it
} Neighbours;

// The `find` of a Database whose `self` is the Neighbours.
bool neighbours_find(void *self, const char *collection, Value filter, Found found, void *context,
                     Error *error);
