// A BSON document or array as a script sees it: a userdata that acts as a table. It decodes a field when that
// is read, and notes assignments beside the original bytes, so that all else is copied as it was.
#pragma once

#include "shared/lua/sandbox.h"

typedef enum : uint8_t {
    SLOT_ORIGINAL,
    SLOT_ASSIGNED, // or a container that was read, and so may have changed
    SLOT_INTEGER,  // assigned, and kept in the slot
    SLOT_FLOAT,
    SLOT_REMOVED,
} SlotState;

typedef struct {
    const char *name; // an original's value follows its name; a new element has none
    uint32_t name_length;
    uint32_t size;
    uint32_t held; // where the container's table holds the value, or 0
    uint8_t type;  // the original's
    SlotState state;
    union {
        lua_Integer integer;
        lua_Number real;
    };
} Slot;

typedef enum : uint8_t {
    ACCESS_FREE,
    ACCESS_CONSTANT,
    ACCESS_SNAPSHOT, // of a context that only the reader may change
} Access;

typedef struct {
    Value source;  // first, as in every userdata that a script can hold
    uint64_t call; // the only one during which `source` is valid, or 0 for all
    Access access;
    bool assigned;
    bool has_ints; // among its original elements
    bool has_longs;
    Slot *slots; // nullptr until it is looked into
    uint32_t count;
    uint32_t capacity;
    uint32_t indexed; // slots whose names are in the table
    uint32_t held;    // values in the table
} Container;

extern const Value EMPTY_DOCUMENT;

void container_register(lua_State *lua);

// A container whose bytes are valid during this call only. Using it in a later one is an error.
void push_borrowed(lua_State *lua, Value source);

// One that cannot be changed, and whose bytes outlive the state.
void push_constant(lua_State *lua, Value source, Access access);

// One with its own copy of the bytes.
void push_copy(lua_State *lua, Value source);

// A value of any type, with its own copy of the bytes; nil if it is missing.
void push_value(lua_State *lua, Value value);

// nullptr if the value is no container.
Container *container_at(lua_State *lua, int index);

// Pushes the table in which the container at `index` holds its values.
void push_held_values(lua_State *lua, int index);

// Lua's `next`.
int container_next(lua_State *lua);

static inline Value slot_original(const Slot *slot) {
    return (Value){(const uint8_t *)slot->name + slot->name_length + 1, slot->size, slot->type};
}
