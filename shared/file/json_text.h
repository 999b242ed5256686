// Documents as Extended JSON from which mongoimport, and we, read the same types back.
#pragma once

#include "shared/base/error.h"
#include "shared/value/buffer.h"

// Appends any value, on one line. Text that is not UTF-8 is ERROR_ITEM, and may leave a part appended.
bool json_text_append(Buffer *text, Value value, Error *error);
