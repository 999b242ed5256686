#include "shared/lua/scalar.h"

#include "shared/lua/dates.h"
#include "shared/lua/decimals.h"
#include "shared/lua/encode.h"
#include "shared/lua/library.h"
#include "shared/value/number_text.h"
#include "shared/value/order.h"

static const char METATABLE = 0;
static const char THE_NULL = 0;

void push_boxed(lua_State *lua, Value value) {
    Value *box = lua_newuserdatauv(lua, sizeof *box + value.size, 0);
    *box = (Value){memcpy(box + 1, value.data, value.size), value.size, value.type};
    lua_rawgetp(lua, LUA_REGISTRYINDEX, &METATABLE);
    lua_setmetatable(lua, -2);
}

void push_scalar(lua_State *lua, Value value) {
    switch (value.type) {
    case BSON_TYPE_UTF8:
        lua_pushlstring(lua, (const char *)value.data + 4, value.size - 5);
        break;
    case BSON_TYPE_BOOL:
        lua_pushboolean(lua, value.data[0]);
        break;
    case BSON_TYPE_INT32:
    case BSON_TYPE_INT64:
        lua_pushinteger(lua, value_integer(value));
        break;
    case BSON_TYPE_DOUBLE:
        lua_pushnumber(lua, number_double(value));
        break;
    case BSON_TYPE_NULL:
        lua_rawgetp(lua, LUA_REGISTRYINDEX, &THE_NULL);
        break;
    default:
        push_boxed(lua, value);
    }
}

Value boxed_at(lua_State *lua, int index) {
    const Value *value = lua_touserdata(lua, index);
    return value && value->type != BSON_TYPE_DOCUMENT && value->type != BSON_TYPE_ARRAY ? *value : (Value){};
}

const char *type_name_at(lua_State *lua, int index) {
    const Value *value = lua_touserdata(lua, index);
    return value ? value_type_name(*value) : luaL_typename(lua, index);
}

Value check_boxed(lua_State *lua, int argument, bson_type_t type) {
    Value value = boxed_at(lua, argument);
    if (value.type != type) {
        script_fail(lua, "expected a %s, not %s; call methods with a colon",
                    value_type_name((Value){.type = type}), type_name_at(lua, argument));
    }
    return value;
}

static int push_text(lua_State *lua) {
    lua_pushstring(lua, lua_touserdata(lua, 1));
    return 1;
}

void push_taken(lua_State *lua, char *text) {
    lua_pushcfunction(lua, push_text);
    lua_pushlightuserdata(lua, text);
    int status = lua_pcall(lua, 1, 1, 0);
    g_free(text);
    if (status != LUA_OK) {
        lua_error(lua);
    }
}

static bool both_are(lua_State *lua, bson_type_t type) {
    return boxed_at(lua, 1).type == type && boxed_at(lua, 2).type == type;
}

static int equals(lua_State *lua) {
    Value left = boxed_at(lua, 1);
    Value right = boxed_at(lua, 2);
    lua_pushboolean(lua, !value_missing(left) && !value_missing(right) && value_equal(left, right));
    return 1;
}

static int compare_operands(lua_State *lua) {
    Number left;
    Number right;
    if (exact_number_at(lua, 1, &left) && exact_number_at(lua, 2, &right)) {
        return number_compare(number_value(&left), number_value(&right));
    }
    Value first = boxed_at(lua, 1);
    if (value_missing(first) || !both_are(lua, first.type)) {
        script_fail(lua, "attempt to compare %s with %s", type_name_at(lua, 1), type_name_at(lua, 2));
    }
    return value_compare(first, boxed_at(lua, 2));
}

static int less(lua_State *lua) {
    lua_pushboolean(lua, compare_operands(lua) < 0);
    return 1;
}

static int at_most(lua_State *lua) {
    lua_pushboolean(lua, compare_operands(lua) <= 0);
    return 1;
}

// Its upvalue is one of Lua's codes for operators.
static int calculate(lua_State *lua) {
    int operation = (int)lua_tointeger(lua, lua_upvalueindex(1));
    Value left = boxed_at(lua, 1);
    Value right = boxed_at(lua, 2);
    if (!(left.type == BSON_TYPE_DATE_TIME || right.type == BSON_TYPE_DATE_TIME
              ? date_calculate
              : number_calculate)(lua, operation)) {
        script_fail(lua, "attempt to perform arithmetic on %s and %s", type_name_at(lua, 1),
                    type_name_at(lua, 2));
    }
    return 1;
}

static int spell(lua_State *lua) {
    Value value = boxed_at(lua, 1);
    char text[BSON_DECIMAL128_STRING];
    switch (value.type) {
    case BSON_TYPE_OID:
        bson_oid_to_string((const bson_oid_t *)value.data, text);
        lua_pushstring(lua, text);
        return 1;
    case BSON_TYPE_DECIMAL128:
        number_spell(value, text);
        lua_pushstring(lua, text);
        return 1;
    case BSON_TYPE_DATE_TIME:
        push_date_text(lua, value_integer(value));
        return 1;
    default:
        return to_json(lua);
    }
}

// Like nil, a null is not joined into a text by accident.
static int join(lua_State *lua) {
    for (int operand = 1; operand <= 2; operand++) {
        Value value = boxed_at(lua, operand);
        if (value_missing(value) ? !lua_isstring(lua, operand) : value.type == BSON_TYPE_NULL) {
            script_fail(lua, "attempt to concatenate a %s value", type_name_at(lua, operand));
        }
        script_spell(lua, operand, nullptr);
    }
    lua_concat(lua, 2);
    return 1;
}

static int binary_bytes(lua_State *lua) {
    Value value = check_boxed(lua, 1, BSON_TYPE_BINARY);
    lua_pushlstring(lua, (const char *)value.data + 5, value.size - 5);
    lua_pushinteger(lua, value.data[4]);
    return 2;
}

static int find_method(lua_State *lua) {
    static const struct {
        bson_type_t type;
        const char *name;
        lua_CFunction method;
    } METHODS[] = {
        {BSON_TYPE_DECIMAL128, "round", decimal_round},
        {BSON_TYPE_DECIMAL128, "abs", decimal_absolute},
        {BSON_TYPE_DECIMAL128, "number", decimal_to_float},
        {BSON_TYPE_DATE_TIME, "millis", date_milliseconds},
        {BSON_TYPE_DATE_TIME, "parts", date_parts},
        {BSON_TYPE_BINARY, "bytes", binary_bytes},
    };
    const char *name = script_spell(lua, 2, nullptr);
    for (size_t row = 0; row < G_N_ELEMENTS(METHODS); row++) {
        if (METHODS[row].type == boxed_at(lua, 1).type && g_str_equal(METHODS[row].name, name)) {
            lua_pushcfunction(lua, METHODS[row].method);
            return 1;
        }
    }
    script_fail(lua, "a value of type %s has no `%s`", type_name_at(lua, 1), name);
}

void register_metatable(lua_State *lua, const void *key, const char *name, const luaL_Reg *methods) {
    lua_createtable(lua, 0, 16);
    luaL_setfuncs(lua, methods, 0);
    lua_pushstring(lua, name);
    lua_setfield(lua, -2, "__name");
    lua_pushboolean(lua, false);
    lua_setfield(lua, -2, "__metatable");
    lua_rawsetp(lua, LUA_REGISTRYINDEX, key);
}

void scalar_register(lua_State *lua) {
    static const luaL_Reg METHODS[] = {{"__index", find_method},
                                       {"__eq", equals},
                                       {"__lt", less},
                                       {"__le", at_most},
                                       {"__tostring", spell},
                                       {"__concat", join},
                                       {}};
    static const struct {
        const char *name;
        int operation;
    } OPERATORS[] = {{"__add", LUA_OPADD}, {"__sub", LUA_OPSUB},   {"__mul", LUA_OPMUL}, {"__div", LUA_OPDIV},
                     {"__mod", LUA_OPMOD}, {"__idiv", LUA_OPIDIV}, {"__unm", LUA_OPUNM}};
    register_metatable(lua, &METATABLE, "BSON value", METHODS);
    lua_rawgetp(lua, LUA_REGISTRYINDEX, &METATABLE);
    for (size_t row = 0; row < G_N_ELEMENTS(OPERATORS); row++) {
        lua_pushinteger(lua, OPERATORS[row].operation);
        lua_pushcclosure(lua, calculate, 1);
        lua_setfield(lua, -2, OPERATORS[row].name);
    }
    lua_pop(lua, 1);
    push_boxed(lua, null_value());
    lua_rawsetp(lua, LUA_REGISTRYINDEX, &THE_NULL);
}
