// An accumulator folds values into a state, which starts as zero bytes and keeps what else it needs in an
// arena. To add one, write it, declare it here, and give it a row in accumulator.c.
#pragma once

#include "shared/base/error.h"
#include "shared/pipeline/arena.h"
#include "shared/value/buffer.h"
#include "shared/value/number.h"

// What an element of an array takes besides its value, at most: a type, seven digits and a NUL.
constexpr size_t ELEMENT_BYTES = 9;

// Appends the bytes of one value, and returns its type.
typedef bson_type_t WriteState(const void *state, const Arena *arena, Buffer *output);

typedef struct {
    size_t state_size;

    // `value` may be missing. What is kept of it is copied.
    void (*add)(void *state, Value value, Arena *arena);

    WriteState *result;

    // The state as it is stored in a partial.
    WriteState *save;

    // Adds what `save` wrote for later values. False if it is damaged.
    bool (*merge)(void *state, Value saved, Arena *arena);

    // Only for a state that grows: the bytes that `save` writes at most, now or once `next` is added. Adding
    // a value raises it by no more than the value's size and ELEMENT_BYTES.
    size_t (*saved_size)(const void *state, const Arena *arena, const Value *next);
} Accumulator;

// Refuses an unknown `name`, and points to it.
const Accumulator *accumulator_named(const char *name, Error *error);

extern const Accumulator ACCUMULATOR_SUM, ACCUMULATOR_AVG, ACCUMULATOR_COUNT;
extern const Accumulator ACCUMULATOR_STD_DEV_POP, ACCUMULATOR_STD_DEV_SAMP;
extern const Accumulator ACCUMULATOR_MIN, ACCUMULATOR_MAX, ACCUMULATOR_FIRST, ACCUMULATOR_LAST;
extern const Accumulator ACCUMULATOR_PUSH, ACCUMULATOR_ADD_TO_SET;

// For the accumulators that save numbers.
bson_type_t write_number(Buffer *output, Number number);
bson_type_t write_numbers(Buffer *output, const Number *numbers, size_t count);

// Returns how many elements an array has, or 0 if it has more than `most` or is no array.
size_t read_elements(Value array, Value *elements, size_t most);

// Adds a saved count to `count`. False if it is none, or the total overflows.
bool merge_count(int64_t *count, Value saved);
