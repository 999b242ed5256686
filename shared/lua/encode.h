// Turns a script's values into BSON. What has no BSON form raises an error.
#pragma once

#include "shared/lua/sandbox.h"
#include "shared/value/buffer.h"

// Appends the value's bytes. The result is valid until the next append.
Value encode_value(lua_State *lua, int index, Buffer *output);

// The same, into bytes that a new value on top of the stack owns.
Value push_encoded(lua_State *lua, int index);

// Whether the value is an array, or a plain table that is empty or has a first element.
bool is_list(lua_State *lua, int index);

// `name` is nullptr for a key that is no string.
void check_field_name(lua_State *lua, const char *name, size_t length);

// Gives its argument as relaxed Extended JSON.
int to_json(lua_State *lua);
