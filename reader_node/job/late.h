// The placeholders `${job.x}`, `${step.x}` and `${steps.NAME.COUNT}`, which are bound when a step starts.
#pragma once

#include "reader_node/job/binding.h"
#include "reader_node/job/outline.h"

#define LATE_SCOPE_NAMES "job", "step", "steps"

// An array of Placeholder: those within the node, which may be nullptr.
GPtrArray *late_placeholders(const YamlNode *node);

bool late_within(const YamlNode *node);

// Whether the step has them only where a value may still change once the job has started.
bool late_check_places(const YamlNode *step, Error *error);

// Refuses the first one that nothing can bind.
bool late_check_sources(const GPtrArray *outline, Error *error);

// Values for them are a document such as {job: {"total.sum": 5}, steps: {"load.written": 20}}. `value_of`
// gives each one's, or sets the error and gives a missing one.
bson_t *late_values(const GPtrArray *placeholders,
                    Value (*value_of)(const Placeholder *placeholder, size_t number, void *data,
                                      Error *error),
                    void *data, Error *error);

// Of `${steps.NAME.COUNT}`. The caller frees the name.
char *late_step_name(const Placeholder *placeholder);
const char *late_count_name(const Placeholder *placeholder);
