// The conversions themselves. `input` is neither null nor missing, nor of the wanted type already. Each
// appends the bytes of its result to `output`.
#pragma once

#include "shared/value/buffer.h"
#include "shared/value/verdict.h"

typedef Verdict Cast(Value input, Buffer *output);

Cast cast_to_bool;
Cast cast_to_int;
Cast cast_to_long;
Cast cast_to_double;
Cast cast_to_decimal;
Cast cast_to_date;
Cast cast_to_object_id;
Cast cast_to_uuid; // this one takes binData too

// It appends the text alone, and leaves dates to date_append_iso.
Cast cast_to_text;
