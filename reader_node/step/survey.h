// What a step needs to know of its source and its target, found without writing. Whatever cannot be done
// safely is refused here.
#pragma once

#include "reader_node/job/job.h"
#include "reader_node/step/catalog.h"
#include "shared/step/assignment.h"

typedef struct {
    const Job *job;
    size_t index;
    StepDefinition *step;
    Catalog source; // for a file, either is that of no collection, on the connection that holds the step's
                    // receipts
    Catalog target;
    bson_t *shard_key;           // the target's; empty if it is not sharded
    char *output_path;           // absolute, or nullptr
    struct Listeners *listeners; // the step's, once it runs
    Value field_index; // the source's index on the partition's field; missing if `_id` is all that orders it
    bool groups;
    bool has_scripts; // that workers run
    bool varies;      // the filter or the pipeline differs between partitions
    WritePath path;
    bool ordered; // two items may have one key, so chunks must commit in source order
} Survey;

Survey *survey_new(const Job *job, size_t index, Error *error);
void survey_destroy(Survey *survey);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Survey, survey_destroy)

// The step's filter, unless that differs between partitions.
Value survey_common_filter(const Survey *survey);

// What lies between the partition's `from` and `to`.
bson_t *survey_bounds(const Survey *survey);

// Both together.
bson_t *survey_whole_filter(const Survey *survey);

// About how many items the step reads; -1 if the server cannot tell.
int64_t survey_estimate_items(const Survey *survey);

// Makes the error one of usage, at the line of the step's key. Returns false.
bool survey_blame(const Survey *survey, const char *key_path, Error *error);

#define REFUSE(survey, key_path, error, ...)                                                                 \
    (error_set(error, ERROR_USAGE, nullptr, __VA_ARGS__), survey_blame(survey, key_path, error))
