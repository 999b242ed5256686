// Where two documents differ.
#pragma once

#include "shared/value/value.h"

typedef struct {
    bool ignores_id;
    bool forgives_last_bits; // of doubles
} Leniency;

// An array with `{field, expected, found}` for each of the first 100 places, where a side that lacks the
// field is left out; or with `{field, expected_order, found_order}`. It is empty if they are the same.
bson_t *fields_that_differ(Value expected, Value found, Leniency leniency);
