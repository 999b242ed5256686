// As much of MongoDB's filters and updates as the product's bookkeeping uses. Anything else ends the program.
#pragma once

#include "shared/value/value.h"

bool document_matches(Value document, Value filter);

// `update` holds operators, or is an array of stages. The caller destroys the result.
bson_t *document_updated(Value document, Value update);
