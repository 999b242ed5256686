// Truth in the aggregation language.
#pragma once

#include "shared/value/number.h"

// False for false, a zero of any type, null, undefined and missing. Even "", [] and NaN are true.
static inline bool value_is_true(Value value) {
    switch (value.type) {
    case BSON_TYPE_BOOL:
        return value.data[0] != 0;
    case BSON_TYPE_EOD:
    case BSON_TYPE_NULL:
    case BSON_TYPE_UNDEFINED:
        return false;
    default:
        return !value_is_number(value) || !number_is_zero(value);
    }
}
