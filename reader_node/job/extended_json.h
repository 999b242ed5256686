// Extended JSON's wrappers, such as `{$date: ...}`. libbson's own reader cannot be given a whole step, as it
// takes the query operators `$regex` and `$type` for wrappers too.
#pragma once

#include "reader_node/job/node.h"

typedef struct {
    const char *key;
    const char *example;
    bool (*parse)(const char *text, bson_t *holder, Error *error); // if the content is one text alone
    bool takes_text; // its scalars are text however they were written, so 1.10 keeps its digits
} Wrapper;

// nullptr if the node is none.
const Wrapper *extended_json_wrapper(const YamlNode *node);

// Puts the value that the document stands for into the holder.
bool extended_json_unwrap(const Wrapper *wrapper, Value document, GTimeZone *zone, bson_t *holder,
                          Error *error);
