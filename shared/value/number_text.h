// Numbers as `$convert` writes and reads them. Text is a BSON string.
#pragma once

#include "shared/value/decimal.h"
#include "shared/value/verdict.h"

constexpr size_t NUMBER_TEXT_BYTES = BSON_DECIMAL128_STRING;

// Returns the length. A double gets the fewest digits that tell it from its neighbours.
size_t number_spell(Value number, char text[static NUMBER_TEXT_BYTES]);

Verdict whole_from_text(Value text, int64_t *whole);
Verdict double_from_text(Value text, double *real);

// Digits past the 34th are cut off.
Verdict decimal_from_text(Value text, Decimal *decimal);
