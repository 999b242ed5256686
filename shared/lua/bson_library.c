// The global `bson`: constructors for the types that Lua lacks, and functions of any value.
#include "shared/lua/container.h"
#include "shared/lua/dates.h"
#include "shared/lua/decimals.h"
#include "shared/lua/encode.h"
#include "shared/lua/library.h"
#include "shared/value/order.h"

static int new_container(lua_State *lua, bson_type_t type) {
    Value source = lua_isnone(lua, 1) ? EMPTY_DOCUMENT : push_encoded(lua, 1);
    luaL_argexpected(lua, source.type == type || (source.type == BSON_TYPE_DOCUMENT && value_empty(source)),
                     1, type == BSON_TYPE_ARRAY ? "list" : "table with named fields");
    source.type = type;
    push_copy(lua, source);
    return 1;
}

static int new_array(lua_State *lua) {
    return new_container(lua, BSON_TYPE_ARRAY);
}

static int new_document(lua_State *lua) {
    return new_container(lua, BSON_TYPE_DOCUMENT);
}

static int copy(lua_State *lua) {
    lua_settop(lua, 1);
    if (lua_istable(lua, 1) || container_at(lua, 1)) {
        push_copy(lua, push_encoded(lua, 1));
    }
    return 1;
}

static int new_long(lua_State *lua) {
    Number number = number_of_long(luaL_checkinteger(lua, 1));
    push_boxed(lua, number_value(&number));
    return 1;
}

static int new_object_id(lua_State *lua) {
    size_t length = 0;
    const char *digits = luaL_checklstring(lua, 1, &length);
    bson_oid_t id;
    luaL_argcheck(lua, length == 2 * sizeof id && bson_oid_is_valid(digits, length), 1,
                  "an ObjectId has 24 hexadecimal digits");
    bson_oid_init_from_string(&id, digits);
    push_boxed(lua, (Value){id.bytes, sizeof id, BSON_TYPE_OID});
    return 1;
}

static int new_binary(lua_State *lua) {
    size_t length = 0;
    const char *bytes = luaL_checklstring(lua, 1, &length);
    lua_Integer subtype = luaL_optinteger(lua, 2, BSON_SUBTYPE_BINARY);
    luaL_argcheck(lua, subtype >= 0 && subtype <= UINT8_MAX && subtype != BSON_SUBTYPE_BINARY_DEPRECATED, 2,
                  "a subtype is 0 to 255, but not the obsolete 2");
    Buffer *binary = &sandbox_of(lua)->workspace;
    binary->size = 0;
    buffer_append(binary, &(uint32_t){GUINT32_TO_LE((uint32_t)length)}, sizeof(uint32_t));
    *buffer_extend(binary, 1) = (uint8_t)subtype;
    buffer_append(binary, bytes, length);
    push_boxed(lua, (Value){binary->data, (uint32_t)binary->size, BSON_TYPE_BINARY});
    return 1;
}

static Value any_value(lua_State *lua, int argument) {
    return lua_isnoneornil(lua, argument) ? (Value){} : push_encoded(lua, argument);
}

static int type_of(lua_State *lua) {
    lua_pushstring(lua, lua_isuserdata(lua, 1) ? type_name_at(lua, 1) : value_type_name(any_value(lua, 1)));
    return 1;
}

static int compare(lua_State *lua) {
    lua_settop(lua, 2);
    Value left = any_value(lua, 1);
    int order = value_compare(left, any_value(lua, 2));
    lua_pushinteger(lua, THREE_WAY(order, 0));
    return 1;
}

void open_bson(lua_State *lua) {
    static const luaL_Reg FUNCTIONS[] = {
        {"array", new_array}, {"binary", new_binary},      {"compare", compare},       {"copy", copy},
        {"date", date_new},   {"decimal", decimal_new},    {"document", new_document}, {"json", to_json},
        {"long", new_long},   {"objectid", new_object_id}, {"type", type_of},          {}};
    container_register(lua);
    scalar_register(lua);
    luaL_newlib(lua, FUNCTIONS);
    push_scalar(lua, null_value());
    lua_setfield(lua, -2, "null");
    lua_setglobal(lua, "bson");
}
