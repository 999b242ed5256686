#include "shared/lua/encode.h"

#include "shared/lua/container.h"
#include "shared/lua/iteration.h"
#include "shared/lua/scalar.h"

constexpr int MAX_DEPTH = 200;
constexpr size_t MAX_OUTPUT_BYTES = 2 * (size_t)MAX_DOCUMENT_BYTES;

typedef struct {
    lua_State *lua;
    Buffer *output;
    int depth;
    const char *field; // the innermost that is being written, for messages
} Encoder;

[[noreturn]] static void refuse(const Encoder *encoder, const char *what) {
    if (encoder->field) {
        script_fail(encoder->lua, "the field `%s` holds %s", encoder->field, what);
    }
    script_fail(encoder->lua, "cannot store %s", what);
}

static bool is_ascii_without_nul(const char *text, size_t length) {
    size_t at = 0;
    while (at < length && (signed char)text[at] > 0) {
        at++;
    }
    return at == length;
}

void check_field_name(lua_State *lua, const char *name, size_t length) {
    if (!name || !(is_ascii_without_nul(name, length) || g_utf8_validate_len(name, length, nullptr))) {
        script_fail(lua, "a field's name must be a string of UTF-8 text without NULs");
    }
}

static void append(const Encoder *encoder, const void *bytes, size_t size) {
    if (encoder->output->size + size > MAX_OUTPUT_BYTES) {
        script_fail(encoder->lua, "the results are larger than %d MiB", (int)(MAX_OUTPUT_BYTES >> 20));
    }
    buffer_append(encoder->output, bytes, size);
}

static bson_type_t append_value(const Encoder *encoder, Value value) {
    append(encoder, value.data, value.size);
    return value.type;
}

static bson_type_t append_string(const Encoder *encoder, int index) {
    size_t length = 0;
    const char *text = lua_tolstring(encoder->lua, index, &length);
    if (!is_ascii_without_nul(text, length) && !bson_utf8_validate(text, length, true)) {
        refuse(encoder,
               "a string that is not UTF-8; cut text with utf8.offset, and store bytes as bson.binary");
    }
    append(encoder, &(uint32_t){GUINT32_TO_LE((uint32_t)length + 1)}, sizeof(uint32_t));
    append(encoder, text, length + 1);
    return BSON_TYPE_UTF8;
}

static bson_type_t encode(Encoder *encoder, int index, bson_type_t former);

static Number whole_number(lua_Integer integer, bson_type_t former) {
    return former == BSON_TYPE_INT64 ? number_of_long(integer) : number_of_whole(integer);
}

// `name` is nullptr for an array's element.
static void append_key(const Encoder *encoder, bson_type_t type, const char *name,
                       uint32_t length_or_position) {
    if (name) {
        buffer_append_name(encoder->output, type, name, length_or_position);
    } else {
        buffer_append_index(encoder->output, type, length_or_position);
    }
}

// Takes the value off the top of the stack.
static void append_member(Encoder *encoder, const char *name, uint32_t length_or_position,
                          bson_type_t former) {
    size_t type_offset = encoder->output->size;
    const char *outer = encoder->field;
    encoder->field = name ? name : outer;
    append_key(encoder, BSON_TYPE_EOD, name, length_or_position);
    bson_type_t type = encode(encoder, lua_gettop(encoder->lua), former);
    encoder->output->data[type_offset] = (uint8_t)type;
    encoder->field = outer;
    lua_pop(encoder->lua, 1);
}

static size_t descend(Encoder *encoder) {
    if (++encoder->depth > MAX_DEPTH) {
        refuse(encoder, "a table that contains itself, or nests more than 200 levels deep");
    }
    luaL_checkstack(encoder->lua, 8, nullptr);
    sandbox_spend(encoder->lua, 4);
    append(encoder, nullptr, 0);
    return buffer_open_document(encoder->output);
}

static void ascend(Encoder *encoder, size_t start) {
    buffer_close_document(encoder->output, start);
    encoder->depth--;
}

static bson_type_t append_container(Encoder *encoder, int index, const Container *container) {
    if (!container->assigned && !container->held) {
        return append_value(encoder, container->source);
    }
    bool is_array = container->source.type == BSON_TYPE_ARRAY;
    bool all_longs = is_array && container->has_longs && !container->has_ints;
    size_t start = descend(encoder);
    sandbox_spend(encoder->lua, container->count);
    push_held_values(encoder->lua, index);
    for (uint32_t position = 0; position < container->count; position++) {
        const Slot *slot = &container->slots[position];
        const char *name = is_array ? nullptr : slot->name;
        uint32_t length_or_position = is_array ? position : slot->name_length;
        bson_type_t former = all_longs ? BSON_TYPE_INT64 : slot->type;
        if (slot->state == SLOT_ORIGINAL) {
            append(encoder, slot->name - 1, (size_t)slot->name_length + 2 + slot->size);
        } else if (slot->state == SLOT_ASSIGNED) {
            lua_rawgeti(encoder->lua, -1, slot->held);
            append_member(encoder, name, length_or_position, former);
        } else if (slot->state != SLOT_REMOVED) {
            Number number = slot->state == SLOT_FLOAT ? number_of_double(slot->real)
                                                      : whole_number(slot->integer, former);
            append_key(encoder, number.type, name, length_or_position);
            append_value(encoder, number_value(&number));
        } else if (is_array) {
            refuse(encoder, "an array with a gap; use table.remove, or bson.null");
        }
    }
    lua_pop(encoder->lua, 1);
    ascend(encoder, start);
    return container->source.type;
}

static bson_type_t append_table(Encoder *encoder, int index, bson_type_t former) {
    size_t start = descend(encoder);
    size_t count = 0;
    const TableKey *keys = push_sorted_keys(encoder->lua, index, &count);
    bool is_array = count ? keys[0].kind != KEY_STRING : former == BSON_TYPE_ARRAY;
    for (uint32_t position = 0; position < count; position++) {
        const TableKey *key = &keys[position];
        if (is_array ? key->kind != KEY_INTEGER || key->integer != position + 1 : key->kind != KEY_STRING) {
            refuse(encoder, "a table whose keys are neither all strings nor 1, 2, 3 and so on without a gap");
        }
        if (!is_array) {
            check_field_name(encoder->lua, key->text, key->length);
        }
        push_key(encoder->lua, key);
        lua_rawget(encoder->lua, index);
        append_member(encoder, is_array ? nullptr : key->text, is_array ? position : key->length,
                      BSON_TYPE_EOD);
    }
    lua_pop(encoder->lua, 1);
    ascend(encoder, start);
    return is_array ? BSON_TYPE_ARRAY : BSON_TYPE_DOCUMENT;
}

// `former` is the type of the value that this one replaces, which settles what Lua leaves open.
static bson_type_t encode(Encoder *encoder, int index, bson_type_t former) {
    lua_State *lua = encoder->lua;
    switch (lua_type(lua, index)) {
    case LUA_TBOOLEAN:
        return append_value(encoder, (Value){&(uint8_t){lua_toboolean(lua, index) != 0}, 1, BSON_TYPE_BOOL});
    case LUA_TNUMBER: {
        Number number = lua_isinteger(lua, index) ? whole_number(lua_tointeger(lua, index), former)
                                                  : number_of_double(lua_tonumber(lua, index));
        return append_value(encoder, number_value(&number));
    }
    case LUA_TSTRING:
        return append_string(encoder, index);
    case LUA_TTABLE:
        return append_table(encoder, index, former);
    case LUA_TUSERDATA: {
        const Container *container = container_at(lua, index);
        return container ? append_container(encoder, index, container)
                         : append_value(encoder, boxed_at(lua, index));
    }
    default:
        refuse(encoder, lua_isfunction(lua, index) ? "a function" : "nil");
    }
}

Value encode_value(lua_State *lua, int index, Buffer *output) {
    buffer_extend(output, 0);
    size_t start = output->size;
    bson_type_t type = encode(&(Encoder){lua, output, 0, nullptr}, lua_absindex(lua, index), BSON_TYPE_EOD);
    return (Value){output->data + start, (uint32_t)(output->size - start), type};
}

Value push_encoded(lua_State *lua, int index) {
    // The sandbox owns the buffer, since an error would jump past any cleaning up here.
    Buffer *workspace = &sandbox_of(lua)->workspace;
    workspace->size = 0;
    Value value = encode_value(lua, index, workspace);
    sandbox_spend(lua, value.size / 64);
    value.data = memcpy(lua_newuserdatauv(lua, value.size, 0), value.data, value.size);
    return value;
}

bool is_list(lua_State *lua, int index) {
    if (!lua_istable(lua, index)) {
        const Container *container = container_at(lua, index);
        return container && container->source.type == BSON_TYPE_ARRAY;
    }
    index = lua_absindex(lua, index);
    lua_pushnil(lua);
    if (!lua_next(lua, index)) {
        return true;
    }
    lua_pop(lua, 2);
    return lua_rawlen(lua, index) > 0;
}

int to_json(lua_State *lua) {
    Value value = push_encoded(lua, 1);
    sandbox_spend(lua, 4 * (uint64_t)value.size);
    push_taken(lua, value_json(value));
    return 1;
}
