#include "shared/lua/library.h"

#include <lualib.h>

#include "shared/lua/container.h"

constexpr size_t MAX_PRINTED_BYTES = 1000;
// So that a loop that prints ends before it floods the log.
constexpr uint64_t STEPS_PER_PRINT = 20'000;

const char *script_spell(lua_State *lua, int index, size_t *length) {
    index = lua_absindex(lua, index);
    if (lua_istable(lua, index) || lua_isfunction(lua, index)) {
        if (luaL_getmetafield(lua, index, "__tostring") == LUA_TNIL) {
            lua_pushstring(lua, luaL_typename(lua, index));
            return lua_tolstring(lua, -1, length);
        }
        lua_pop(lua, 1);
    }
    return luaL_tolstring(lua, index, length);
}

static int to_string(lua_State *lua) {
    luaL_checkany(lua, 1);
    script_spell(lua, 1, nullptr);
    return 1;
}

static int print(lua_State *lua) {
    sandbox_spend(lua, STEPS_PER_PRINT);
    int count = lua_gettop(lua);
    luaL_Buffer line;
    luaL_buffinit(lua, &line);
    for (int index = 1; index <= count; index++) {
        luaL_addstring(&line, index > 1 ? " " : "");
        script_spell(lua, index, nullptr);
        luaL_addvalue(&line);
    }
    const Sandbox *sandbox = sandbox_of(lua);
    if (sandbox->scope.job) {
        g_autofree char *text =
            g_utf8_make_valid(luaL_buffaddr(&line), (gssize)MIN(luaL_bufflen(&line), MAX_PRINTED_BYTES));
        log_event(log_level_of_print(), "script.printed", &sandbox->scope, nullptr, "%s: %s", sandbox->name,
                  text);
    }
    return 0;
}

static int type_of(lua_State *lua) {
    luaL_checkany(lua, 1);
    lua_pushstring(lua, container_at(lua, 1) ? "table" : luaL_typename(lua, 1));
    return 1;
}

// Leaves `true` and the function's results, or `false` and its error, from `first` on.
static bool attempt(lua_State *lua, int first) {
    luaL_checkany(lua, first);
    bool good = lua_pcall(lua, lua_gettop(lua) - first, LUA_MULTRET, 0) == LUA_OK;
    if (!good) {
        sandbox_inspect(lua);
    }
    luaL_checkstack(lua, 3, nullptr);
    lua_pushboolean(lua, good);
    lua_insert(lua, first);
    return good;
}

static int protected_call(lua_State *lua) {
    attempt(lua, 1);
    return lua_gettop(lua);
}

// The handler runs after the stack has unwound. Lua's own would run it inside the hook, without limits.
static int handled_call(lua_State *lua) {
    luaL_checktype(lua, 2, LUA_TFUNCTION);
    lua_pushvalue(lua, 2);
    lua_insert(lua, 1);
    lua_remove(lua, 3);
    if (!attempt(lua, 2)) {
        lua_pushvalue(lua, 1);
        lua_insert(lua, 3);
        attempt(lua, 3);
        lua_remove(lua, 3);
        lua_settop(lua, 3);
    }
    return lua_gettop(lua) - 1;
}

// Finalizers run without hooks, and both they and weak tables show when the collector ran.
static int set_metatable(lua_State *lua) {
    static const char *const REFUSED[] = {"__gc", "__mode"};
    for (size_t row = 0; row < G_N_ELEMENTS(REFUSED) && lua_istable(lua, 2); row++) {
        lua_pushstring(lua, REFUSED[row]);
        if (lua_rawget(lua, 2) != LUA_TNIL) {
            script_fail(lua, "`%s` is not available to scripts", REFUSED[row]);
        }
        lua_pop(lua, 1);
    }
    return call_replaced(lua);
}

static int repeat(lua_State *lua) {
    size_t length = 0;
    size_t separator = 0;
    luaL_checklstring(lua, 1, &length);
    luaL_checkinteger(lua, 2);
    luaL_optlstring(lua, 3, "", &separator);
    // The memory limit ends any other long repetition.
    if (length + separator == 0) {
        lua_pushliteral(lua, "");
        return 1;
    }
    return call_replaced(lua);
}

static int format(lua_State *lua) {
    size_t length = 0;
    const char *text = luaL_checklstring(lua, 1, &length);
    int argument = 1;
    for (size_t at = 0; at < length; at++) {
        bool escaped = text[at] == '%';
        at += escaped;
        if (!escaped || text[at] == '%') {
            continue;
        }
        at += strspn(text + at, "-+ #.0123456789");
        if (text[at] == 'p') {
            script_fail(lua, "`%%p` is not available to scripts");
        }
        if (++argument <= lua_gettop(lua) && text[at] == 's') {
            script_spell(lua, argument, nullptr);
            lua_replace(lua, argument);
        }
    }
    return call_replaced(lua);
}

void replace_functions(lua_State *lua, const char *library, const luaL_Reg *functions) {
    lua_getglobal(lua, library);
    for (; functions->name; functions++) {
        if (functions->func) {
            lua_getfield(lua, -1, functions->name);
            lua_pushcclosure(lua, functions->func, 1);
        } else {
            lua_pushnil(lua);
        }
        lua_setfield(lua, -2, functions->name);
    }
    lua_pop(lua, 1);
}

void open_libraries(lua_State *lua) {
    static const luaL_Reg STANDARD[] = {{LUA_GNAME, luaopen_base},
                                        {LUA_STRLIBNAME, luaopen_string},
                                        {LUA_TABLIBNAME, luaopen_table},
                                        {LUA_MATHLIBNAME, luaopen_math},
                                        {LUA_UTF8LIBNAME, luaopen_utf8}};
    static const luaL_Reg BASE[] = {{"collectgarbage", nullptr},
                                    {"dofile", nullptr},
                                    {"load", nullptr},
                                    {"loadfile", nullptr},
                                    {"warn", nullptr},
                                    {"pcall", protected_call},
                                    {"print", print},
                                    {"setmetatable", set_metatable},
                                    {"tostring", to_string},
                                    {"type", type_of},
                                    {"xpcall", handled_call},
                                    {}};
    static const luaL_Reg STRING[] = {{"dump", nullptr}, {"format", format}, {"rep", repeat}, {}};
    static const luaL_Reg MATH[] = {{"random", nullptr}, {"randomseed", nullptr}, {}};
    for (size_t row = 0; row < G_N_ELEMENTS(STANDARD); row++) {
        luaL_requiref(lua, STANDARD[row].name, STANDARD[row].func, true);
        lua_pop(lua, 1);
    }
    replace_functions(lua, LUA_GNAME, BASE);
    replace_functions(lua, LUA_STRLIBNAME, STRING);
    replace_functions(lua, LUA_MATHLIBNAME, MATH);
    open_iteration(lua);
    open_lists(lua);
    open_patterns(lua);
    open_bson(lua);
}
