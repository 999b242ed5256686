// Splits a partition's filter in two for a glimpse: what the run's index answers by itself, and the rest.
// So a filter with an index finds its items however late they lie.
#pragma once

#include "reader_node/step/survey.h"

// It starts as `(Guide){}`.
typedef struct {
    char *index; // nullptr for that on `_id`
    bson_t *walked;
    bson_t *tested;
} Guide;

// `bounds` are the partition's, as a filter. Release the guide after a failure too.
bool guide_choose(Guide *guide, const Survey *survey, Value filter, const bson_t *bounds, Error *error);
void guide_release(Guide *guide);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Guide, guide_release)
