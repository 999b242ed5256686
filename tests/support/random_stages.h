// Random aggregation stages, as Extended JSON for json(). Some are ones that the server refuses.
#pragma once

#include "tests/support/random_values.h"

void random_stage(GRand *random, GString *text);
