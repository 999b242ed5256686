// The check of BSON that comes from outside. libbson's own passes damage that follows invalid UTF-8.
#pragma once

#include "shared/value/value.h"

// Twice the server's limit, so that a document which is merely too deep fails as an item when it is written.
constexpr int CHECKED_LEVELS = 400;

// Whether the bytes are exactly one document, of at most `levels` levels.
bool document_is_well_formed(const uint8_t *bytes, size_t size, int levels);

// The same for what a peer sends. It passes all that the server stores, which does not look into binary data.
bool document_is_readable(const uint8_t *bytes, size_t size);

// Missing unless the frame, which may be nullptr, is exactly one readable document.
Value document_in(GBytes *frame);
