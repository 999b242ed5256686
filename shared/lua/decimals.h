// Exact arithmetic on boxed numbers.
#pragma once

#include "shared/lua/scalar.h"

// Whether the value is a number. A float becomes the shortest decimal that reads back as it, so 0.1 is 0.1.
bool exact_number_at(lua_State *lua, int index, Number *number);

// Pushes the result of a LUA_OP on the first two values, or returns false if they are not both numbers.
bool number_calculate(lua_State *lua, int operation);

int decimal_new(lua_State *lua);
int decimal_round(lua_State *lua);
int decimal_absolute(lua_State *lua);
int decimal_to_float(lua_State *lua);
