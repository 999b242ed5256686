// What a step's pipeline is told of its surroundings, wherever it runs.
#pragma once

#include "shared/mongo/client.h"
#include "shared/pipeline/pipeline.h"
#include "shared/step/assignment.h"
#include "shared/step/definition.h"

// The arguments outlive the pipeline. The database's `cache_bytes` are set here.
void surround_pipeline(Pipeline *pipeline, const StepDefinition *step, const Assignment *assignment,
                       Database database);

// A Database's `find`, on a client of the step's home.
bool surround_search(Client *client, const StepDefinition *step, const char *collection, Value filter,
                     Found found, void *context, Error *error);
