// `$min`, `$max`, `$first` and `$last`: each holds one of its values, and saves its result.
#include "shared/pipeline/accumulator/accumulator.h"
#include "shared/value/order.h"

typedef struct {
    Place place;
    uint32_t capacity;
    uint32_t size;
    bson_type_t type; // BSON_TYPE_EOD until a value is chosen
} Choice;

// Whether `value` takes the place of the one that is held.
typedef bool Prefers(const Choice *choice, const Arena *arena, Value value);

static Value chosen(const Choice *choice, const Arena *arena) {
    return (Value){choice->size > 0 ? arena_at(arena, choice->place) : nullptr, choice->size, choice->type};
}

static bool is_nullish(Value value) {
    return value_missing(value) || value.type == BSON_TYPE_NULL || value.type == BSON_TYPE_UNDEFINED;
}

// Of equal values, such as 1 and 1.0, the server's usual engine keeps the last.
static bool prefers_min(const Choice *choice, const Arena *arena, Value value) {
    return !is_nullish(value) && (!choice->type || value_compare(value, chosen(choice, arena)) <= 0);
}

static bool prefers_max(const Choice *choice, const Arena *arena, Value value) {
    return !is_nullish(value) && (!choice->type || value_compare(value, chosen(choice, arena)) >= 0);
}

static bool prefers_first(const Choice *choice, const Arena *, Value) {
    return !choice->type;
}

static bool prefers_last(const Choice *, const Arena *, Value) {
    return true;
}

static void offer(Choice *choice, Arena *arena, Value value, Prefers *prefers) {
    if (!prefers(choice, arena, value)) {
        return;
    }
    if (value.size > choice->capacity) {
        uint32_t capacity = MAX(value.size, choice->capacity + (choice->capacity / 2));
        choice->place = arena_grow(arena, choice->place, choice->capacity, capacity);
        choice->capacity = capacity;
    }
    if (value.size > 0) {
        memcpy(arena_at(arena, choice->place), value.data, value.size);
    }
    choice->size = value.size;
    choice->type = value_missing(value) ? BSON_TYPE_NULL : value.type;
}

static size_t size_after(const Choice *choice, const Arena *arena, const Value *next, Prefers *prefers) {
    return next && prefers(choice, arena, *next) ? next->size : choice->size;
}

static bson_type_t write_choice(const void *state, const Arena *arena, Buffer *output) {
    Value value = chosen(state, arena);
    buffer_append(output, value.data, value.size);
    return value_missing(value) ? BSON_TYPE_NULL : value.type;
}

#define DEFINE_CHOICE(NAME, prefers)                                                                         \
    static void add_##NAME(void *state, Value value, Arena *arena) {                                         \
        offer(state, arena, value, prefers);                                                                 \
    }                                                                                                        \
    static bool merge_##NAME(void *state, Value saved, Arena *arena) {                                       \
        offer(state, arena, saved, prefers);                                                                 \
        return true;                                                                                         \
    }                                                                                                        \
    static size_t size_##NAME(const void *state, const Arena *arena, const Value *next) {                    \
        return size_after(state, arena, next, prefers);                                                      \
    }                                                                                                        \
    const Accumulator ACCUMULATOR_##NAME = {                                                                 \
        .state_size = sizeof(Choice),                                                                        \
        .add = add_##NAME,                                                                                   \
        .result = write_choice,                                                                              \
        .save = write_choice,                                                                                \
        .merge = merge_##NAME,                                                                               \
        .saved_size = size_##NAME,                                                                           \
    }

DEFINE_CHOICE(MIN, prefers_min);
DEFINE_CHOICE(MAX, prefers_max);
DEFINE_CHOICE(FIRST, prefers_first);
DEFINE_CHOICE(LAST, prefers_last);
