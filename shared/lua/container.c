#include "shared/lua/container.h"

#include "shared/lua/encode.h"
#include "shared/lua/scalar.h"

// A container's user values.
enum {
    HELD = 1, // a table: values and new names by number, and in a wide document, slots by name
    SLOTS,
    OWNER, // of its bytes
};

constexpr uint32_t FEW_SLOTS = 28;
constexpr int FEW_HELD = 16;
// A longer string is decoded only once.
constexpr uint32_t SHORT_STRING_BYTES = 256;
constexpr uint32_t NO_SLOT = UINT32_MAX;

static const char METATABLE = 0;

const Value EMPTY_DOCUMENT = {(const uint8_t[]){5, 0, 0, 0, 0}, 5, BSON_TYPE_DOCUMENT};

static void push_container(lua_State *lua, Value source, uint64_t call, Access access) {
    Container *container = lua_newuserdatauv(lua, sizeof *container, OWNER);
    *container = (Container){.source = source, .call = call, .access = access};
    lua_rawgetp(lua, LUA_REGISTRYINDEX, &METATABLE);
    lua_setmetatable(lua, -2);
}

void push_borrowed(lua_State *lua, Value source) {
    push_container(lua, source, sandbox_of(lua)->call, ACCESS_FREE);
}

void push_constant(lua_State *lua, Value source, Access access) {
    push_container(lua, source, 0, access);
}

void push_copy(lua_State *lua, Value source) {
    source.data = memcpy(lua_newuserdatauv(lua, source.size, 0), source.data, source.size);
    push_container(lua, source, 0, ACCESS_FREE);
    lua_insert(lua, -2);
    lua_setiuservalue(lua, -2, OWNER);
}

void push_value(lua_State *lua, Value value) {
    if (value_missing(value)) {
        lua_pushnil(lua);
    } else if (value.type == BSON_TYPE_DOCUMENT || value.type == BSON_TYPE_ARRAY) {
        push_copy(lua, value);
    } else {
        push_scalar(lua, value);
    }
}

Container *container_at(lua_State *lua, int index) {
    const Value *value = lua_touserdata(lua, index);
    if (!value || (value->type != BSON_TYPE_DOCUMENT && value->type != BSON_TYPE_ARRAY)) {
        return nullptr;
    }
    Container *container = (Container *)value;
    if (container->call && container->call != sandbox_of(lua)->call) {
        script_fail(lua, "this %s belongs to an earlier item; keep bson.copy() of it instead",
                    value->type == BSON_TYPE_ARRAY ? "array" : "document");
    }
    return container;
}

void push_held_values(lua_State *lua, int index) {
    if (lua_getiuservalue(lua, index, HELD) == LUA_TNIL) {
        lua_pop(lua, 1);
        lua_createtable(lua, FEW_HELD, 0);
        lua_pushvalue(lua, -1);
        lua_setiuservalue(lua, index, HELD);
    }
}

// From here on, the container is the first value on the stack.

static void reserve(lua_State *lua, Container *container, uint32_t capacity) {
    Slot *slots = lua_newuserdatauv(lua, capacity * sizeof *slots, 0);
    if (container->slots) {
        memcpy(slots, container->slots, container->count * sizeof *slots);
    }
    lua_setiuservalue(lua, 1, SLOTS);
    container->slots = slots;
    container->capacity = capacity;
}

static Slot *add_slot(lua_State *lua, Container *container, Slot slot) {
    if (!container->slots || container->count == container->capacity) {
        reserve(lua, container, container->capacity + (container->capacity / 2) + 4);
    }
    container->slots[container->count] = slot;
    return &container->slots[container->count++];
}

static Container *opened(lua_State *lua) {
    Container *container = container_at(lua, 1);
    if (!container) {
        script_fail(lua, "a document or an array was expected");
    }
    if (container->slots) {
        return container;
    }
    uint32_t capacity = MIN(FEW_SLOTS, container->source.size / 4);
    if (container->source.size > FEW_SLOTS * 32) {
        FOR_EACH_FIELD (field, container->source) {
            capacity++;
        }
    }
    reserve(lua, container, capacity);
    FOR_EACH_FIELD (field, container->source) {
        add_slot(lua, container,
                 (Slot){field.name, field.name_length, field.value.size, .type = (uint8_t)field.value.type});
        container->has_ints |= field.value.type == BSON_TYPE_INT32;
        container->has_longs |= field.value.type == BSON_TYPE_INT64;
    }
    return container;
}

// The name is the second value on the stack.
static uint32_t find_in_index(lua_State *lua, Container *container) {
    push_held_values(lua, 1);
    // Backwards, so that the first of two fields with one name is found.
    for (uint32_t index = container->count; index-- > container->indexed;) {
        const Slot *slot = &container->slots[index];
        if (slot->state != SLOT_REMOVED) {
            lua_pushlstring(lua, slot->name, slot->name_length);
            lua_pushinteger(lua, index);
            lua_rawset(lua, -3);
        }
    }
    container->indexed = container->count;
    lua_pushvalue(lua, 2);
    uint32_t index = lua_rawget(lua, -2) == LUA_TNIL ? NO_SLOT : (uint32_t)lua_tointeger(lua, -1);
    lua_pop(lua, 2);
    return index;
}

// The slot for the key that is second on the stack; a removed one if there is no other.
static uint32_t find(lua_State *lua, Container *container) {
    if (container->source.type == BSON_TYPE_ARRAY) {
        lua_Integer position = lua_type(lua, 2) == LUA_TNUMBER ? lua_tointeger(lua, 2) : 0;
        return position >= 1 && position <= container->count ? (uint32_t)position - 1 : NO_SLOT;
    }
    if (lua_type(lua, 2) != LUA_TSTRING) {
        return NO_SLOT;
    }
    if (container->count > 2 * FEW_SLOTS) {
        return find_in_index(lua, container);
    }
    size_t length = 0;
    const char *name = lua_tolstring(lua, 2, &length);
    uint32_t found = NO_SLOT;
    for (const Slot *slot = container->slots, *end = slot + container->count; slot < end; slot++) {
        if (slot->name_length == length && slot->name[0] == name[0] &&
            memcmp(slot->name, name, length) == 0) {
            found = (uint32_t)(slot - container->slots);
            if (slot->state != SLOT_REMOVED) {
                break;
            }
        }
    }
    return found;
}

static bool push_number(lua_State *lua, const Slot *slot) {
    if (slot->state == SLOT_INTEGER) {
        lua_pushinteger(lua, slot->integer);
    } else if (slot->state == SLOT_FLOAT) {
        lua_pushnumber(lua, slot->real);
    }
    return slot->state == SLOT_INTEGER || slot->state == SLOT_FLOAT;
}

// Stores the value at `index`, with the container's table on top of the stack.
static void hold(lua_State *lua, Container *container, uint32_t *place, int index) {
    *place = *place ? *place : ++container->held;
    lua_pushvalue(lua, index);
    lua_rawseti(lua, -2, *place);
}

static void push_slot(lua_State *lua, Container *container, Slot *slot) {
    if (push_number(lua, slot)) {
        return;
    }
    if (slot->held) {
        push_held_values(lua, 1);
        lua_rawgeti(lua, -1, slot->held);
        lua_replace(lua, -2);
        return;
    }
    Value value = slot_original(slot);
    if (value.type == BSON_TYPE_DOCUMENT || value.type == BSON_TYPE_ARRAY) {
        push_container(lua, value, container->call, container->access);
        lua_getiuservalue(lua, 1, OWNER);
        lua_setiuservalue(lua, -2, OWNER);
        slot->state = SLOT_ASSIGNED;
    } else {
        push_scalar(lua, value);
    }
    if (slot->state == SLOT_ASSIGNED || value.size > SHORT_STRING_BYTES) {
        push_held_values(lua, 1);
        hold(lua, container, &slot->held, -2);
        lua_pop(lua, 1);
    }
}

static int get(lua_State *lua) {
    Container *container = opened(lua);
    uint32_t index = find(lua, container);
    if (index == NO_SLOT || container->slots[index].state == SLOT_REMOVED) {
        return 0;
    }
    push_slot(lua, container, &container->slots[index]);
    return 1;
}

static Slot *add_key(lua_State *lua, Container *container) {
    if (container->source.type == BSON_TYPE_ARRAY) {
        if (lua_type(lua, 2) != LUA_TNUMBER || lua_tointeger(lua, 2) != container->count + 1) {
            script_fail(lua, "this array takes the positions 1 to %d", (int)container->count + 1);
        }
        return add_slot(lua, container, (Slot){});
    }
    size_t length = 0;
    const char *name = lua_type(lua, 2) == LUA_TSTRING ? lua_tolstring(lua, 2, &length) : nullptr;
    check_field_name(lua, name, length);
    hold(lua, container, &(uint32_t){}, 2);
    return add_slot(lua, container, (Slot){.name = name, .name_length = (uint32_t)length});
}

static int set(lua_State *lua) {
    Container *container = opened(lua);
    if (container->access != ACCESS_FREE) {
        script_fail(lua, container->access == ACCESS_CONSTANT
                             ? "this table cannot be changed; change bson.copy() of it"
                             : "`ctx.job` and `ctx.step` cannot be changed on a worker; return the value "
                               "from `collect`, and store it in `analyze`");
    }
    bool is_array = container->source.type == BSON_TYPE_ARRAY;
    int type = lua_type(lua, 3);
    bool removes = type == LUA_TNIL;
    uint32_t index = find(lua, container);
    Slot *slot = index == NO_SLOT ? nullptr : &container->slots[index];
    bool is_new = !slot || (slot->state == SLOT_REMOVED && !is_array);
    if (is_new && removes) {
        return 0;
    }
    push_held_values(lua, 1);
    slot = is_new ? add_key(lua, container) : slot;
    container->assigned = true;
    if (type != LUA_TNUMBER) {
        hold(lua, container, &slot->held, 3);
        slot->state = removes ? SLOT_REMOVED : SLOT_ASSIGNED;
    } else if (lua_isinteger(lua, 3)) {
        slot->integer = lua_tointeger(lua, 3);
        slot->state = SLOT_INTEGER;
    } else {
        slot->real = lua_tonumber(lua, 3);
        slot->state = SLOT_FLOAT;
    }
    while (is_array && container->count > 0 && container->slots[container->count - 1].state == SLOT_REMOVED) {
        container->count--;
    }
    return 0;
}

static int length(lua_State *lua) {
    const Container *container = opened(lua);
    lua_pushinteger(lua, container->source.type == BSON_TYPE_ARRAY ? container->count : 0);
    return 1;
}

// Pushes the key and the value of the first field from `*index` on and before `end`, and moves past it.
static int push_entry(lua_State *lua, Container *container, uint32_t *index, uint32_t end) {
    while (*index < MIN(end, container->count)) {
        Slot *slot = &container->slots[(*index)++];
        sandbox_spend(lua, 1);
        if (slot->state == SLOT_REMOVED) {
            continue;
        }
        if (container->source.type == BSON_TYPE_ARRAY) {
            lua_pushinteger(lua, *index);
        } else {
            lua_pushlstring(lua, slot->name, slot->name_length);
        }
        push_slot(lua, container, slot);
        return 2;
    }
    lua_pushnil(lua);
    return 1;
}

int container_next(lua_State *lua) {
    Container *container = opened(lua);
    uint32_t previous = find(lua, container);
    uint32_t index = lua_isnil(lua, 2) ? 0 : previous == NO_SLOT ? NO_SLOT : previous + 1;
    return push_entry(lua, container, &index, NO_SLOT);
}

// Its upvalues are the next slot, and the count at the start: fields that a loop adds are not visited.
static int step(lua_State *lua) {
    uint32_t index = (uint32_t)lua_tointeger(lua, lua_upvalueindex(1));
    int pushed = push_entry(lua, opened(lua), &index, (uint32_t)lua_tointeger(lua, lua_upvalueindex(2)));
    lua_pushinteger(lua, index);
    lua_replace(lua, lua_upvalueindex(1));
    return pushed;
}

static int pairs(lua_State *lua) {
    uint32_t count = opened(lua)->count;
    lua_pushinteger(lua, 0);
    lua_pushinteger(lua, count);
    lua_pushcclosure(lua, step, 2);
    lua_pushvalue(lua, 1);
    return 2;
}

void container_register(lua_State *lua) {
    static const luaL_Reg METHODS[] = {{"__index", get},   {"__newindex", set},     {"__len", length},
                                       {"__pairs", pairs}, {"__tostring", to_json}, {}};
    register_metatable(lua, &METATABLE, "document", METHODS);
}
