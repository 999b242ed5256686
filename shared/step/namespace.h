// Reads the collection that a step's `read` or `write` names.
#pragma once

#include "shared/step/definition.h"

// From the keys `collection` and `connection`. Release the result after a failure too.
bool namespace_read(Value section, Namespace *name, Error *error);
bool namespace_read_connection(Value section, Namespace *name, Error *error); // that key alone
void namespace_release(Namespace *name);

bool namespace_equal(const Namespace *left, const Namespace *right);

// Whether the server keeps it for itself.
bool namespace_reserved(const Namespace *name);
