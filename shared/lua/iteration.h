// The keys of a plain table in a fixed order: numbers, strings by their bytes, false, true. Lua's own order
// differs from state to state.
#pragma once

#include "shared/lua/sandbox.h"

typedef struct {
    enum {
        KEY_INTEGER,
        KEY_FLOAT,
        KEY_STRING,
        KEY_BOOLEAN,
    } kind;
    uint32_t length;
    union {
        lua_Integer integer; // or the boolean
        lua_Number real;
        const char *text; // valid while the table has the key
    };
} TableKey;

// Pushes the userdata that holds the result. `table` is an absolute index.
const TableKey *push_sorted_keys(lua_State *lua, int table, size_t *count);

void push_key(lua_State *lua, const TableKey *key);
