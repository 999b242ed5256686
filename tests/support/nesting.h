// Documents nested more deeply than libbson's JSON reader allows.
#pragma once

#include "shared/value/value.h"

// `{a: X}`, where X is `levels` documents or arrays, one inside the other under the name `a` or `0`.
bson_t *deeply_nested(bson_type_t type, uint32_t levels);
