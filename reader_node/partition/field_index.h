// Chooses the index by which a partitioned step reads. It must hold every document, once.
#pragma once

#include "reader_node/step/survey.h"

// Sets the survey's `field_index`, or refuses the step with the remedy.
bool field_index_find(Survey *survey, Error *error);
