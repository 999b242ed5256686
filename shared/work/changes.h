// The `$set` and `$unset` that turn one document into another, byte for byte.
#pragma once

#include "shared/value/buffer.h"

// Whether any document within has two fields of one name. The server cannot change such a one field by field.
bool repeats_a_name(Value container);

// For documents that repeat no name. Appends them as a field of that name. False, with nothing appended, if
// those operators cannot do it: they keep the order of the fields that exist, add others in the order of
// their names, and read `.` and `$` in a name.
bool changes_append(Buffer *output, const char *name, Value before, Value after);
