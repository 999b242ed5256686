// Numbers and dates as files spell them. Each function returns the length, and adds no NUL.
#pragma once

#include "shared/value/number_text.h"

constexpr size_t SCALAR_TEXT_BYTES = NUMBER_TEXT_BYTES;

size_t scalar_spell_whole(int64_t whole, char text[static SCALAR_TEXT_BYTES]);

// The fewest digits that give the same double back. From 1e-7 up to 1e21 there is no exponent, and a whole
// number ends in `.0`. The others are `NaN`, `Infinity` and `-Infinity`.
size_t scalar_spell_double(double real, char text[static SCALAR_TEXT_BYTES]);

// Exact, so 1E+3 stays apart from 1000.
size_t scalar_spell_decimal(Value decimal, char text[static SCALAR_TEXT_BYTES]);

// "2024-03-01T09:30:00.000Z". A year outside 0 to 9999 has a sign and at least six digits.
size_t scalar_spell_date(int64_t milliseconds, char text[static SCALAR_TEXT_BYTES]);
