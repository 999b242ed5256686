// A step as it is written, ready to be bound any number of times.
#pragma once

#include "reader_node/job/parameters.h"
#include "shared/step/definition.h"

// Nothing in it changes, so threads may share it.
typedef struct {
    const Node *node;
    GTimeZone *zone;    // that of its `partition`, else UTC
    bson_t *parameters; // with their dates read in that zone
    bson_t *stand_ins;  // for a partition's context
} StepTemplate;

// `node` outlives the result.
StepTemplate *step_template_new(const Node *node, const Parameters *parameters, Error *error);
void step_template_destroy(StepTemplate *template);

// `context` is a partition's, or missing for the step as a whole.
StepDefinition *step_template_bind(const StepTemplate *template, Value context, Error *error);
