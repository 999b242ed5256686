// Random pipelines with a `$group`, and items for them, as Extended JSON for json(). Some pipelines are ones
// that the server refuses. The first letter of a result's field says how it may vary:
//
//   s  a set, whose order the server does not define
//   m  one of equal values; which one depends on the server's engine
//   r  a sum whose last bit depends on the server's plan, but not on where we cut the input
//   w  a sum whose last bits depend on both
//   d  a deviation, whose last bits depend on where we cut the input
//   v  a deviation of numbers of any size, of which a cut is sure to keep only the type
#pragma once

#include "tests/support/random_values.h"

// The size of the random doubles.
constexpr double RANDOM_GROUP_SCALE = 1000;

void random_group_item(GRand *random, GString *text, int serial);
void random_group_pipeline(GRand *random, GString *text);
