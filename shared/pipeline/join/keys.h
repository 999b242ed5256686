// The values by which the two sides of a `$lookup` meet. Both functions append Values to `keys`, perhaps
// some twice. A path is as path_split gives it.
#pragma once

#include "shared/value/value.h"

// One at least: an item with no value on the path has the key null.
void keys_of_item(Value item, const char *const *path, GArray *keys);

// Those for which the document matches `{path: {$eq: key}}`, but for null, which only the server judges.
void keys_of_foreign(Value document, const char *const *path, GArray *keys);
