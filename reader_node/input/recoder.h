// Text in another encoding as UTF-8, a block at a time.
#pragma once

#include "shared/base/error.h"
#include "shared/value/buffer.h"

typedef struct Recoder Recoder;

Recoder *recoder_new(const char *encoding, Error *error);
void recoder_destroy(Recoder *recoder);

// Whether a character takes two bytes or more, as in UTF-16.
bool recoder_is_wide(const Recoder *recoder);

// Converts `foreign`, and leaves in it only the start of a character that the next block ends. What does not
// convert becomes the byte 0xFF, which no UTF-8 has, so that its record is a bad one.
void recoder_convert(Recoder *recoder, Buffer *foreign, bool last, Buffer *into);
