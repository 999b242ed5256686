// One group in memory, and the layout that all groups of a `$group` share.
#pragma once

#include "shared/pipeline/accumulator/accumulator.h"
#include "shared/pipeline/expression/expression.h"

// It leaves a document room for what is stored with a partial.
constexpr size_t MAX_PARTIAL_BYTES = (size_t)15 * 1024 * 1024;

// A field of the result, and the accumulator that computes it.
typedef struct {
    const char *name;
    uint32_t name_length;
    const char *accumulator_name;
    const Accumulator *accumulator;
    const Expression *argument; // nullptr for a count
    size_t offset;              // of its state in a group
} Column;

typedef struct {
    Column *columns;
    uint32_t count;
    size_t states_size;
} Layout;

typedef struct {
    uint32_t size_bound; // its partial is no larger
    uint32_t key_size : 24;
    uint32_t key_type : 8;
    alignas(8) uint8_t bytes[]; // the states, then the key
} Group;

// A group that has seen no value. `key` has passed group_measure.
Place group_new(const Layout *layout, Arena *arena, Value key);

static inline Value group_key(const Layout *layout, const Group *group) {
    return (Value){group->bytes + layout->states_size, group->key_size, group->key_type};
}

// Bounds the size of the partial, or fails if it is too large. `group` is nullptr for a new
// one. `next` is nullptr, or holds for each column a value that is about to be added.
bool group_measure(const Layout *layout, const Group *group, const Arena *arena, Value key, const Value *next,
                   size_t *size, Error *error);
