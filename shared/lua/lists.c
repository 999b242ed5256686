// The `table` library, with its loops counted. The sort is stable; Lua's own picks pivots by the clock.
#include "shared/lua/container.h"
#include "shared/lua/library.h"

static lua_Integer list_length(lua_State *lua) {
    luaL_argexpected(lua, lua_istable(lua, 1) || container_at(lua, 1), 1, "table");
    return luaL_len(lua, 1);
}

static void spend_on_range(lua_State *lua, lua_Integer first, lua_Integer last) {
    sandbox_spend(lua, last > first ? (uint64_t)last - (uint64_t)first : 0);
}

static int insert(lua_State *lua) {
    if (lua_gettop(lua) == 3) {
        spend_on_range(lua, luaL_checkinteger(lua, 2), list_length(lua));
    }
    return call_replaced(lua);
}

static int remove_element(lua_State *lua) {
    if (!lua_isnoneornil(lua, 2)) {
        spend_on_range(lua, luaL_checkinteger(lua, 2), list_length(lua));
    }
    return call_replaced(lua);
}

static int move(lua_State *lua) {
    spend_on_range(lua, luaL_checkinteger(lua, 2), luaL_checkinteger(lua, 3));
    return call_replaced(lua);
}

static int concatenate(lua_State *lua) {
    spend_on_range(lua, luaL_optinteger(lua, 3, 1), luaL_optinteger(lua, 4, list_length(lua)));
    return call_replaced(lua);
}

// Places on the stack while sorting.
enum {
    LIST = 1,
    ORDER,
    RUNS,
    MERGED,
};

static bool precedes(lua_State *lua, lua_Integer left, lua_Integer right) {
    sandbox_spend(lua, 4);
    lua_pushvalue(lua, ORDER);
    lua_rawgeti(lua, RUNS, left);
    lua_rawgeti(lua, RUNS, right);
    bool less;
    if (lua_isnil(lua, ORDER)) {
        less = lua_compare(lua, -2, -1, LUA_OPLT);
    } else {
        lua_call(lua, 2, 1);
        less = lua_toboolean(lua, -1);
    }
    lua_settop(lua, MERGED);
    return less;
}

static void merge(lua_State *lua, lua_Integer start, lua_Integer middle, lua_Integer end) {
    lua_Integer left = start;
    lua_Integer right = middle;
    for (lua_Integer place = start; place < end; place++) {
        bool from_right = left == middle || (right < end && precedes(lua, right, left));
        lua_rawgeti(lua, RUNS, from_right ? right++ : left++);
        lua_rawseti(lua, MERGED, place);
    }
}

static int sort(lua_State *lua) {
    lua_Integer count = list_length(lua);
    luaL_argexpected(lua, lua_isnoneornil(lua, ORDER) || lua_isfunction(lua, ORDER), ORDER, "function");
    spend_on_range(lua, 0, count);
    lua_settop(lua, ORDER);
    lua_createtable(lua, (int)MAX(count, 0), 0);
    lua_createtable(lua, (int)MAX(count, 0), 0);
    for (lua_Integer place = 1; place <= count; place++) {
        lua_geti(lua, LIST, place);
        lua_rawseti(lua, RUNS, place);
    }
    for (lua_Integer width = 1; width < count; width *= 2) {
        for (lua_Integer start = 1; start <= count; start += 2 * width) {
            merge(lua, start, MIN(start + width, count + 1), MIN(start + (2 * width), count + 1));
        }
        lua_insert(lua, RUNS);
    }
    for (lua_Integer place = 1; place <= count; place++) {
        lua_rawgeti(lua, RUNS, place);
        lua_seti(lua, LIST, place);
    }
    return 0;
}

void open_lists(lua_State *lua) {
    static const luaL_Reg FUNCTIONS[] = {{"concat", concatenate},    {"insert", insert}, {"move", move},
                                         {"remove", remove_element}, {"sort", sort},     {}};
    replace_functions(lua, "table", FUNCTIONS);
}
