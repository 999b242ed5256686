// Typed values from their text. A single value travels in a holder: a document with that one field.
#pragma once

#include "reader_node/job/node.h"

constexpr char HELD[] = "v";

static inline Value held_value(const bson_t *holder) {
    return value_field(value_of_bson(holder), HELD);
}

// By YAML 1.2's core schema.
bool scalar_resolve(const YamlNode *scalar, bson_t *holder, Error *error);

// Decimal digits, as an int if they fit and else as a long.
bool scalar_parse_integer(const char *text, bson_t *holder, Error *error);

bool scalar_parse_double(const char *text, bson_t *holder, Error *error);

// It keeps its digits, trailing zeros too.
bool scalar_parse_decimal(const char *text, bson_t *holder, Error *error);

// A value as it reads within text. The caller frees it.
char *scalar_spell(Value value, GTimeZone *zone);
