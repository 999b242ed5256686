// BSON values other than documents and arrays, as a script sees them. Strings, booleans, ints, longs and
// doubles are Lua's own. Any other is *boxed*: a userdata that holds its bytes and never changes.
#pragma once

#include "shared/lua/sandbox.h"
#include "shared/value/number.h"

void scalar_register(lua_State *lua);

void push_scalar(lua_State *lua, Value value);
void push_boxed(lua_State *lua, Value value);

// Missing if the value is not boxed.
Value boxed_at(lua_State *lua, int index);

// Raises an error unless the argument is boxed and of that type.
Value check_boxed(lua_State *lua, int argument, bson_type_t type);

// The server's name for the type of a userdata, else Lua's.
const char *type_name_at(lua_State *lua, int index);

// Pushes the text, and frees it.
void push_taken(lua_State *lua, char *text);

// Stores a metatable that scripts cannot reach in the registry, under the address `key`.
void register_metatable(lua_State *lua, const void *key, const char *name, const luaL_Reg *methods);
