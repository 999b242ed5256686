// How much a step reads and commits at a time, where its job does not say.
#pragma once

#include "reader_node/step/survey.h"

size_t sizing_commit_bytes(const Survey *survey, WritePath path);

// The fields that a `$group` needs, if it pays to ask for those alone; else an empty document.
bson_t *sizing_projection(const Survey *survey);
