// The survey of what a pipeline compares, and of the collections that it looks up.
#pragma once

#include "reader_node/step/survey.h"

// Refuses a pipeline that the server would run with the source's collation.
bool foreign_check_collation(const Survey *survey, Error *error);

// `one_cluster` says whether the source's and the target's connections lead to the same one.
bool foreign_check_lookups(const Survey *survey, bool one_cluster, Error *error);
