// Extended JSON's wrappers, such as `{$date: ...}`. libbson's own reader cannot be given a whole step, as it
// takes the query operators `$regex` and `$type` for wrappers too.
#pragma once

#include "reader_node/job/node.h"

// The key that makes the node a wrapper, or nullptr.
const char *extended_json_key(const Node *node);

// Whether the scalars under that key are text, however they were written: so 1.10 keeps its digits.
bool extended_json_takes_text(const char *key);

// Puts the value that `wrapper` stands for into the holder.
bool extended_json_unwrap(const char *key, Value wrapper, GTimeZone *zone, bson_t *holder, Error *error);
