// A step as it is written, ready to be bound any number of times.
#pragma once

#include "reader_node/job/binding.h"
#include "reader_node/job/outline.h"
#include "reader_node/job/parameters.h"
#include "shared/step/definition.h"

// Threads may share it, as long as one at a time settles it.
struct StepTemplate {
    YamlNode *node; // as scripts_embed gives it
    StepKind kind;
    GTimeZone *zone;    // that of its `partition`, else UTC
    bson_t *parameters; // with their dates read in that zone
    bson_t *stand_ins;  // for a partition's context
    GPtrArray *late;    // of Placeholder
    bson_t *_Atomic late_values;
    GPtrArray *all_late_values; // another thread may still be reading earlier ones
};

// Acquires the node. The result must be settled before it is bound.
StepTemplate *step_template_new(YamlNode *node, StepKind kind, const Parameters *parameters, Error *error);
void step_template_destroy(StepTemplate *template);

// Checks the step with these values for its late placeholders, and binds them from now on.
bool step_template_settle(StepTemplate *template, Value late_values, Error *error);

// `context` is a partition's, or missing for the step as a whole. The second is for chunk steps.
bool step_template_bind_node(const StepTemplate *template, Value context, Bound *bound, Error *error);
StepDefinition *step_template_bind(const StepTemplate *template, Value context, Error *error);

// Bound, but with each late placeholder as its own text.
bson_t *step_template_show(const StepTemplate *template, Error *error);

// Whether a script can set its contexts or its exit status.
bool step_template_has_script(const StepTemplate *template);
