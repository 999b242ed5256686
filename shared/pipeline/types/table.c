#include "shared/pipeline/types/types.h"

const Operator TYPE_OPERATORS[] = {
    {"$type", type_compile, 0, "the name of a value's type, or `missing`"},
    {"$isNumber", is_number_compile, 0, "whether a value is an int, a long, a double or a decimal"},
    {"$convert", convert_compile, 0, "a value in another type, with fallbacks for null and for failure"},
    {"$toBool", convert_shorthand_compile, BSON_TYPE_BOOL, "a value as a bool"},
    {"$toInt", convert_shorthand_compile, BSON_TYPE_INT32, "a value as an int"},
    {"$toLong", convert_shorthand_compile, BSON_TYPE_INT64, "a value as a long"},
    {"$toDouble", convert_shorthand_compile, BSON_TYPE_DOUBLE, "a value as a double"},
    {"$toDecimal", convert_shorthand_compile, BSON_TYPE_DECIMAL128, "a value as a decimal"},
    {"$toString", convert_shorthand_compile, BSON_TYPE_UTF8, "a value as a string"},
    {"$toDate", convert_shorthand_compile, BSON_TYPE_DATE_TIME, "a value as a date"},
    {"$toObjectId", convert_shorthand_compile, BSON_TYPE_OID, "24 hexadecimal digits as an ObjectId"},
    {"$toUUID", convert_shorthand_compile, BSON_TYPE_BINARY, "the text of a UUID as binData of subtype 4"},
    {},
};
