#include "shared/pipeline/group/partial.h"

#include "shared/value/order.h"

static Value write_group(const Layout *layout, const Group *group, const Arena *arena, bool is_result,
                         Buffer *output) {
    output->size = 0;
    size_t start = buffer_open_document(output);
    buffer_append_field(output, "_id", strlen("_id"), group_key(layout, group));
    for (uint32_t index = 0; index < layout->count; index++) {
        const Column *column = &layout->columns[index];
        size_t type_offset = output->size;
        if (is_result) {
            buffer_append_name(output, BSON_TYPE_EOD, column->name, column->name_length);
        } else {
            buffer_append_index(output, BSON_TYPE_EOD, index);
        }
        WriteState *write = is_result ? column->accumulator->result : column->accumulator->save;
        bson_type_t type = write(group->bytes + column->offset, arena, output);
        output->data[type_offset] = (uint8_t)type;
    }
    return buffer_close_document(output, start);
}

Value partial_write(const Layout *layout, const Group *group, const Arena *arena, Buffer *output) {
    return write_group(layout, group, arena, false, output);
}

Value partial_write_result(const Layout *layout, const Group *group, const Arena *arena, Buffer *output) {
    return write_group(layout, group, arena, true, output);
}

static bool ends_container(const Field *last, Value container) {
    const uint8_t *end = last->name ? last->value.data + last->value.size : container.data + 4;
    return end == container.data + container.size - 1 && *end == 0;
}

// Whether the lengths inside add up. What nests deeper than `levels` can never become a result.
static bool is_sound(Value value, int levels) {
    if (value.type != BSON_TYPE_DOCUMENT && value.type != BSON_TYPE_ARRAY) {
        return value.type != BSON_TYPE_UTF8 || value_text(value);
    }
    Field field = {};
    while (value_next_field(value, &field)) {
        if (levels > 0 && !is_sound(field.value, levels - 1)) {
            return false;
        }
    }
    return ends_container(&field, value);
}

static bool damaged(const char *how, Error *error) {
    return FAIL(error, ERROR_PERMANENT, "a stored partial group is damaged: %s", how);
}

static bool read_key(Value partial, Field *key, Error *error) {
    if (partial.type != BSON_TYPE_DOCUMENT || partial.size < 5 || partial.size > MAX_PARTIAL_BYTES ||
        read_uint32(partial.data) != partial.size) {
        return damaged("it is no document of a possible size", error);
    }
    return (value_next_field(partial, key) && strcmp(key->name, "_id") == 0 &&
            is_sound(key->value, MAX_NESTING)) ||
           damaged("it does not start with a key", error);
}

bool partial_merge(const Layout *layout, Group **group, Arena *arena, Value partial, Error *error) {
    Field field = {};
    if (!read_key(partial, &field, error)) {
        return false;
    }
    if (!*group) {
        arena_reset(arena);
        *group = arena_at(arena, group_new(layout, arena, field.value));
    } else if (!value_equal(group_key(layout, *group), field.value)) {
        return damaged("its key is not that of the group being merged", error);
    }
    for (uint32_t index = 0; index < layout->count; index++) {
        const Column *column = &layout->columns[index];
        if (!value_next_field(partial, &field) || !is_sound(field.value, MAX_NESTING) ||
            !column->accumulator->merge((*group)->bytes + column->offset, field.value, arena)) {
            g_autofree char *how = g_strdup_printf("it has no valid state for `%s`", column->name);
            return damaged(how, error);
        }
    }
    return ends_container(&field, partial) || damaged("it goes on past its last state", error);
}
