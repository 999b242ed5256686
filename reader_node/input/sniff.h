// What a file's first bytes say about it.
#pragma once

#include "shared/file/decoder.h"

// Enough for any function here.
constexpr size_t SNIFFED_BYTES = 4096;

typedef struct {
    const char *encoding; // nullptr if the text has no mark
    size_t size;
} ByteOrderMark;

ByteOrderMark sniff_byte_order_mark(Slab head);

// Fails for a workbook, a zip archive and the like, and says what to do with one.
bool sniff_check_container(Slab head, Error *error);

// Fails unless the bytes could be text in UTF-8 or another encoding that extends ASCII.
bool sniff_check_text(Slab head, Error *error);
