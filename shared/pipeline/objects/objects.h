// The operators on objects, and `$let`.
#pragma once

#include "shared/pipeline/expression/arguments.h"

CompileOperator let_compile, merge_objects_compile, object_to_array_compile, array_to_object_compile;
CompileOperator get_field_compile;
CompileOperator set_field_compile; // the variant is whether it takes a value

// Appends a copy of `document` in which the path `parts` holds `value`, or is left out if that is missing. A
// new field comes last, and whatever is in the way of the path gives way to a document. The result is valid
// until the next append.
Value object_write_with(Buffer *output, Value document, const char *const *parts, Value value);
