// `$push` and `$addToSet`. Both keep their values in source order, and save their result.
#include "shared/pipeline/accumulator/accumulator.h"
#include "shared/pipeline/lookup.h"

constexpr uint32_t EMPTY_ARRAY_BYTES = 5;

// A BSON array in the arena, once it has an element.
typedef struct {
    Place place;
    uint32_t capacity;
    uint32_t elements_size;
    uint32_t count;
} List;

typedef struct {
    List list;
    Lookup lookup; // an entry is the offset of an element in the array
} Set;

static Value list_array(const List *list, const Arena *arena) {
    static const uint8_t EMPTY[EMPTY_ARRAY_BYTES] = {EMPTY_ARRAY_BYTES};
    return (Value){list->count > 0 ? arena_at(arena, list->place) : EMPTY,
                   EMPTY_ARRAY_BYTES + list->elements_size, BSON_TYPE_ARRAY};
}

static uint32_t next_offset(const List *list) {
    return 4 + list->elements_size;
}

static size_t list_size(const void *state, const Arena *, const Value *next) {
    const List *list = state;
    size_t extra = next && !value_missing(*next) ? ELEMENT_BYTES + next->size : 0;
    return EMPTY_ARRAY_BYTES + list->elements_size + extra;
}

static void list_add(void *state, Value value, Arena *arena) {
    if (value_missing(value)) {
        return;
    }
    List *list = state;
    uint32_t needed = (uint32_t)list_size(list, arena, &value);
    if (needed > list->capacity) {
        uint32_t capacity = MAX(needed, list->capacity + MIN(list->capacity, 4096 + (list->capacity / 4)));
        list->place = arena_grow(arena, list->place, list->capacity, capacity);
        list->capacity = capacity;
    }
    // It has room, so it never reallocates the arena's memory.
    Buffer array = {arena_at(arena, list->place), next_offset(list), list->capacity};
    buffer_append_index(&array, value.type, list->count++);
    buffer_append(&array, value.data, value.size);
    list->elements_size = buffer_close_document(&array, 0).size - EMPTY_ARRAY_BYTES;
}

static bson_type_t list_write(const void *state, const Arena *arena, Buffer *output) {
    Value array = list_array(state, arena);
    buffer_append(output, array.data, array.size);
    return BSON_TYPE_ARRAY;
}

static bool add_each(void *state, Value saved, Arena *arena, void (*add)(void *, Value, Arena *)) {
    FOR_EACH_FIELD (element, saved) {
        add(state, element.value, arena);
    }
    return saved.type == BSON_TYPE_ARRAY;
}

static bool list_merge(void *state, Value saved, Arena *arena) {
    return add_each(state, saved, arena, list_add);
}

const Accumulator ACCUMULATOR_PUSH = {
    .state_size = sizeof(List),
    .add = list_add,
    .result = list_write,
    .save = list_write,
    .merge = list_merge,
    .saved_size = list_size,
};

// Steps on from a field that ends at `offset`.
static Value element_at(const void *context, uint32_t offset) {
    const Value *array = context;
    Field field = {.name = "", .value.data = array->data + offset};
    value_next_field(*array, &field);
    return field.value;
}

static bool set_lacks(const Set *set, const Arena *arena, Value value, uint32_t hash) {
    Value array = list_array(&set->list, arena);
    return !value_missing(value) && !lookup_find(&set->lookup, arena, value, hash, element_at, &array);
}

static void set_add(void *state, Value value, Arena *arena) {
    Set *set = state;
    uint32_t hash = (uint32_t)value_hash(value);
    if (set_lacks(set, arena, value, hash)) {
        lookup_add(&set->lookup, arena, hash, next_offset(&set->list));
        list_add(&set->list, value, arena);
    }
}

static bool set_merge(void *state, Value saved, Arena *arena) {
    return add_each(state, saved, arena, set_add);
}

static size_t set_size(const void *state, const Arena *arena, const Value *next) {
    bool grows = next && set_lacks(state, arena, *next, (uint32_t)value_hash(*next));
    return list_size(state, arena, grows ? next : nullptr);
}

const Accumulator ACCUMULATOR_ADD_TO_SET = {
    .state_size = sizeof(Set),
    .add = set_add,
    .result = list_write,
    .save = list_write,
    .merge = set_merge,
    .saved_size = set_size,
};
