// Finds some documents that match a filter, and examines only so many however few match. The server has no
// such limit, so one query lists the next `_id`s along an index, and another applies the filter to those.
#pragma once

#include "shared/mongo/store.h"
#include "shared/pipeline/surroundings.h"

constexpr int64_t MOST_GLIMPSED = 10'000;

typedef struct {
    Collection collection;
    ReadFrom from;
    int64_t allowed; // documents to examine, over all calls
    int64_t examined;
    bool cut_short; // there were more to examine
} Glimpse;

// It allows a quarter of the collection, from 1,000 up to MOST_GLIMPSED.
Glimpse glimpse_new(Collection collection);

// The documents wanted are those that match both filters. Either may be missing.
typedef struct {
    const char *index; // its name; nullptr for that on `_id`
    Value guide;       // which the index answers by itself
    Value filter;
    const char *field; // the index's first, if it and not `_id` alone orders the documents; else nullptr
    // One query for each `_id`. A clustered collection is read all the way between the least and the greatest
    // of a list.
    bool singly;
} Approach;

// Gives up to `wanted` documents.
bool glimpse_take(Glimpse *glimpse, const Approach *approach, int64_t wanted, Found found, void *context,
                  Error *error);

// The conditions that a filter joins by "and", as an array of Field.
GArray *filter_conditions(Value filter);
