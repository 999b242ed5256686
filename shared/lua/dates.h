// Boxed dates, which count in milliseconds.
#pragma once

#include "shared/lua/scalar.h"

void push_date(lua_State *lua, int64_t milliseconds);

// ISO 8601, in UTC.
void push_date_text(lua_State *lua, int64_t milliseconds);

// Pushes the result of a LUA_OP on the first two values, or returns false if it has no meaning.
bool date_calculate(lua_State *lua, int operation);

int date_new(lua_State *lua);
int date_milliseconds(lua_State *lua);
int date_parts(lua_State *lua);
