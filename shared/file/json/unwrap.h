// Extended JSON's wrappers, such as {"$oid": "..."}, once they have been read as ordinary documents.
#pragma once

#include "shared/file/json/syntax.h"
#include "shared/value/buffer.h"

// Appends the bytes of the value that `fields` stand for, and returns its type; BSON_TYPE_EOD if they are
// wrong for the wrapper.
bson_type_t json_unwrap(Wrapper wrapper, Value fields, Buffer *bytes);

// How the wrapper is written, for a message.
const char *json_wrapper_form(Wrapper wrapper);

// Whether a string is a number that a decimal holds with all of its digits.
bool json_exact_decimal(Value text, Buffer *bytes);
