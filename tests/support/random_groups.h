// Random pipelines with a `$group`, and items for them, as Extended JSON for json(). Some pipelines are ones
// that the server refuses. The first letter of a result's field says how it may vary:
//
//   s  a set, whose order the server does not define
//   r  rounded, so its last bits depend on where the input was cut; its inputs are within RANDOM_GROUP_SCALE
//   w  made of numbers of any size, so only its type is sure not to depend on that
#pragma once

#include "tests/support/random_values.h"

constexpr double RANDOM_GROUP_SCALE = 1000;

void random_group_item(GRand *random, GString *text, int serial);
void random_group_pipeline(GRand *random, GString *text);
