// What a pipeline may know besides its items. It is all zeros while a job is only being checked.
#pragma once

#include "shared/base/error.h"
#include "shared/value/value.h"

// Takes a document, which is valid only during the call. False ends the search.
typedef bool (*Found)(void *context, Value document);

// The collections next to the step's source.
typedef struct {
    // It never fails as ERROR_ITEM.
    bool (*find)(void *self, const char *collection, Value filter, Found found, void *context, Error *error);
    void *self;
    const char *cache_scope; // pipelines with the same one share what they have found
    size_t cache_bytes;      // for the whole process
} Database;

typedef struct {
    int64_t now; // the instance's start, in milliseconds: the one clock that stages may read
    const char *job;
    const char *instance;
    const char *step;
    Value params;
    Value partition;   // its context; empty or missing if there is none
    Value job_context; // as they were when the step started its units; either may be missing
    Value step_context;
    bool keeps_fields; // results update their items in place, so no field may be dropped unless it is named
    Database database;
    const char *plugin_folder; // or nullptr
} Surroundings;
