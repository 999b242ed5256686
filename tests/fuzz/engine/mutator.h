// Mutations of BSON that keep its lengths right, without which few inputs would get past the first field.
#pragma once

#include <stddef.h>
#include <stdint.h>

// libFuzzer's own.
size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t room);

// Changes one field in place, and returns the new size; 0 if the bytes are no document or would not fit.
size_t mutate_document(uint8_t *data, size_t size, size_t room, unsigned seed);
