// The typed value of one parameter.
#pragma once

#include "reader_node/job/node.h"
#include "shared/value/calendar.h"

typedef enum {
    PARAMETER_STRING,
    PARAMETER_INT,
    PARAMETER_DECIMAL,
    PARAMETER_BOOL,
    PARAMETER_DATE,
} ParameterType;

extern const Vocabulary PARAMETER_TYPES;

// It has no value while `holder` is nullptr.
typedef struct {
    ParameterType type;
    bson_t *holder;
    bool wall_clock; // a date without an offset, which each step reads in its own time zone
} ParameterValue;

// Both replace what was there, by the value's `type`. Only the second locates its errors.
bool parameter_value_parse(ParameterValue *value, const char *text, Error *error);
bool parameter_value_read_default(ParameterValue *value, const YamlNode *node, Error *error);

// With `canonical`, equal values give the same bytes.
void parameter_value_append(const ParameterValue *value, GTimeZone *zone, bool canonical, bson_t *document,
                            const char *name);

const char *parameter_type_example(ParameterType type);
