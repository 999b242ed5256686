#include "shared/lua/iteration.h"

#include "shared/lua/container.h"
#include "shared/lua/library.h"
#include "shared/value/number.h"

static TableKey key_at(lua_State *lua, int index) {
    switch (lua_type(lua, index)) {
    case LUA_TNUMBER:
        return lua_isinteger(lua, index) ? (TableKey){KEY_INTEGER, .integer = lua_tointeger(lua, index)}
                                         : (TableKey){KEY_FLOAT, .real = lua_tonumber(lua, index)};
    case LUA_TSTRING: {
        size_t length = 0;
        const char *text = lua_tolstring(lua, index, &length);
        return (TableKey){KEY_STRING, (uint32_t)length, .text = text};
    }
    case LUA_TBOOLEAN:
        return (TableKey){KEY_BOOLEAN, .integer = lua_toboolean(lua, index)};
    default:
        script_fail(lua, "only keys that are numbers, strings or booleans have an order; use tostring(key)");
    }
}

void push_key(lua_State *lua, const TableKey *key) {
    switch (key->kind) {
    case KEY_INTEGER:
        lua_pushinteger(lua, key->integer);
        break;
    case KEY_FLOAT:
        lua_pushnumber(lua, key->real);
        break;
    case KEY_STRING:
        lua_pushlstring(lua, key->text, key->length);
        break;
    case KEY_BOOLEAN:
        lua_pushboolean(lua, (int)key->integer);
    }
}

static Number key_number(const TableKey *key) {
    return key->kind == KEY_FLOAT ? number_of_double(key->real) : number_of_long(key->integer);
}

static int compare_keys(const void *first, const void *second) {
    const TableKey *left = first;
    const TableKey *right = second;
    if (left->kind == KEY_STRING && right->kind == KEY_STRING) {
        int order = memcmp(left->text, right->text, MIN(left->length, right->length));
        return order ? order : THREE_WAY(left->length, right->length);
    }
    if (left->kind != right->kind && MAX(left->kind, right->kind) > KEY_FLOAT) {
        return THREE_WAY(left->kind, right->kind);
    }
    Number numbers[] = {key_number(left), key_number(right)};
    return number_compare(number_value(&numbers[0]), number_value(&numbers[1]));
}

const TableKey *push_sorted_keys(lua_State *lua, int table, size_t *count) {
    *count = 0;
    for (lua_pushnil(lua); lua_next(lua, table); lua_pop(lua, 1)) {
        ++*count;
    }
    sandbox_spend(lua, 4 * *count);
    TableKey *keys = lua_newuserdatauv(lua, *count * sizeof *keys, 0);
    size_t filled = 0;
    bool sorted = true;
    for (lua_pushnil(lua); lua_next(lua, table); lua_pop(lua, 1), filled++) {
        keys[filled] = key_at(lua, -2);
        sorted = sorted && (filled == 0 || compare_keys(&keys[filled - 1], &keys[filled]) < 0);
    }
    if (!sorted) {
        qsort(keys, *count, sizeof *keys, compare_keys);
    }
    return keys;
}

// Its upvalues are the table, a list of its keys, and how many of them are done.
static int step_through_keys(lua_State *lua) {
    lua_Integer done = lua_tointeger(lua, lua_upvalueindex(3));
    while (lua_rawgeti(lua, lua_upvalueindex(2), ++done) != LUA_TNIL) {
        lua_pushvalue(lua, -1);
        if (lua_rawget(lua, lua_upvalueindex(1)) != LUA_TNIL) {
            lua_pushinteger(lua, done);
            lua_replace(lua, lua_upvalueindex(3));
            return 2;
        }
        lua_pop(lua, 2);
    }
    return 1;
}

static int pairs(lua_State *lua) {
    luaL_checkany(lua, 1);
    if (luaL_getmetafield(lua, 1, "__pairs") != LUA_TNIL) {
        return call_replaced(lua);
    }
    luaL_checktype(lua, 1, LUA_TTABLE);
    size_t count = 0;
    const TableKey *keys = push_sorted_keys(lua, 1, &count);
    lua_pushvalue(lua, 1);
    lua_createtable(lua, (int)count, 0);
    for (size_t index = 0; index < count; index++) {
        push_key(lua, &keys[index]);
        lua_rawseti(lua, -2, (lua_Integer)index + 1);
    }
    lua_pushinteger(lua, 0);
    lua_pushcclosure(lua, step_through_keys, 3);
    lua_pushvalue(lua, 1);
    lua_pushnil(lua);
    return 3;
}

static int next(lua_State *lua) {
    lua_settop(lua, 2);
    if (container_at(lua, 1)) {
        return container_next(lua);
    }
    luaL_checktype(lua, 1, LUA_TTABLE);
    bool from_start = lua_isnil(lua, 2);
    TableKey previous = from_start ? (TableKey){} : key_at(lua, 2);
    TableKey least = {};
    bool found = false;
    for (lua_pushnil(lua); lua_next(lua, 1); lua_pop(lua, 1)) {
        sandbox_spend(lua, 1);
        TableKey key = key_at(lua, -2);
        if ((from_start || compare_keys(&key, &previous) > 0) && (!found || compare_keys(&key, &least) < 0)) {
            least = key;
            found = true;
        }
    }
    if (!found) {
        lua_pushnil(lua);
        return 1;
    }
    push_key(lua, &least);
    lua_pushvalue(lua, -1);
    lua_rawget(lua, 1);
    return 2;
}

void open_iteration(lua_State *lua) {
    static const luaL_Reg FUNCTIONS[] = {{"next", next}, {"pairs", pairs}, {}};
    replace_functions(lua, "_G", FUNCTIONS);
}
