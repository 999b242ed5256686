// A step goes on only as the step that it was: the same work, on the very same collections.
#pragma once

#include "reader_node/step/survey.h"

// What a step's record keeps for this.
bson_t *resumption_fields(const Survey *survey);

// Both are ERROR_USAGE if the step has changed since `record` was stored. The first needs no database.
bool resumption_check_definition(const Job *job, size_t index, const StepDefinition *step,
                                 const bson_t *record, Error *error);
bool resumption_check_collections(const Survey *survey, const bson_t *record, Error *error);

// resumption_check_definition for some `parts` of the identity, or for all if that is nullptr.
bool resumption_check_parts(const Job *job, size_t index, const StepDefinition *step, const bson_t *record,
                            const char *const *parts, const char *advice, Error *error);
