// How much a step reads and commits at a time, where its job does not say.
#pragma once

#include "reader_node/step/survey.h"

size_t sizing_commit_bytes(const Survey *survey);
size_t sizing_batch_bytes(const Survey *survey);

// The fields that a `$group` needs, if it pays to ask for those alone; else an empty document.
bson_t *sizing_projection(const Survey *survey);

// Whether the server should read the whole source in its natural order, and sort what the filter matches.
bool sizing_sorts_matches(const Survey *survey);
