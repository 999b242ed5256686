// What scripts can call: Lua's own libraries, less all that reaches outside, differs between runs, or could
// run for long without counting its steps; and `bson`.
#pragma once

#include "shared/lua/sandbox.h"

void open_libraries(lua_State *lua);

// Like luaL_tolstring, but never with an address.
const char *script_spell(lua_State *lua, int index, size_t *length);

// Sets functions in a global table. Each has the one that it replaces as its upvalue.
void replace_functions(lua_State *lua, const char *library, const luaL_Reg *functions);

// Runs that upvalue on the present arguments.
static inline int call_replaced(lua_State *lua) {
    return lua_tocfunction(lua, lua_upvalueindex(1))(lua);
}

// The parts of open_libraries.
void open_bson(lua_State *lua);
void open_iteration(lua_State *lua);
void open_lists(lua_State *lua);
void open_patterns(lua_State *lua);
