// A job's parameters: what the file declares, and what the command line and the environment give.
#pragma once

#include "reader_node/job/node.h"

typedef struct Parameters Parameters;

// `job` is the file's top level, and outlives the result. The two lists are those of job_load.
Parameters *parameters_new(const YamlNode *job, const char *const *assignments,
                           const char *const *environment, Error *error);
void parameters_destroy(Parameters *parameters);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Parameters, parameters_destroy)

// All values, sorted by name. Dates without an offset are read in `zone`.
bson_t *parameters_values(const Parameters *parameters, GTimeZone *zone);

// The same for the identifying ones, with the same bytes for equal values.
bson_t *parameters_identity(const Parameters *parameters, GTimeZone *zone);
