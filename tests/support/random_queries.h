// Random queries, a few of them bad, and items that they often match. All are Extended JSON for json().
#pragma once

#include "tests/support/random_values.h"

// A regular expression's source, for use within a JSON string.
const char *random_pattern(GRand *random);

Generate random_regex;
Generate random_query;

// It has no `_id`.
void random_queried_item(GRand *random, GString *text);
