#include "shared/work/changes.h"

typedef struct {
    Buffer *set; // each holds fields end to end
    Buffer unset;
    Buffer path; // of the document in hand, with a closing dot
} Changes;

bool repeats_a_name(Value container) {
    constexpr guint FEW = 32; // are compared in turn
    const char *first[FEW];
    guint count = 0;
    g_autoptr(GHashTable) later = nullptr;
    FOR_EACH_FIELD (field, container) {
        if (repeats_a_name(field.value)) {
            return true;
        }
        if (container.type == BSON_TYPE_ARRAY) {
            continue;
        }
        for (guint index = 0; index < count; index++) {
            if (first[index][0] == field.name[0] && strcmp(first[index], field.name) == 0) {
                return true;
            }
        }
        if (count < FEW) {
            first[count++] = field.name;
            continue;
        }
        later = later ? later : g_hash_table_new(g_str_hash, g_str_equal);
        if (!g_hash_table_add(later, (void *)field.name)) {
            return true;
        }
    }
    return false;
}

static bool is_addressable(const Field *field) {
    return field->name_length > 0 && field->name[0] != '$' && !strchr(field->name, '.');
}

static void note(Changes *changes, Buffer *fields, const Field *field, Value value) {
    buffer_append(&changes->path, field->name, field->name_length);
    buffer_append_field(fields, (const char *)changes->path.data, changes->path.size, value);
    changes->path.size -= field->name_length;
}

// Unsets the fields after `old`, up to the next one of that name or, for nullptr, the end. Then that one is
// `old`.
static bool unset_up_to(Changes *changes, Value before, Field *old, const char *name) {
    while (value_next_field(before, old)) {
        if (name && strcmp(old->name, name) == 0) {
            return true;
        }
        if (!is_addressable(old)) {
            return false;
        }
        note(changes, &changes->unset, old, (Value){(const uint8_t *)"\1", 1, BSON_TYPE_BOOL});
    }
    return !name;
}

static bool compare(Changes *changes, Value before, Value after);

static void change(Changes *changes, const Field *old, Value value) {
    size_t sets = changes->set->size;
    size_t unsets = changes->unset.size;
    size_t path = changes->path.size;
    if (old->value.type == BSON_TYPE_DOCUMENT && value.type == BSON_TYPE_DOCUMENT) {
        buffer_append(&changes->path, old->name, old->name_length);
        buffer_append(&changes->path, ".", 1);
        bool within = compare(changes, old->value, value);
        changes->path.size = path;
        if (within) {
            return;
        }
    }
    changes->set->size = sets;
    changes->unset.size = unsets;
    note(changes, changes->set, old, value);
}

// Names that start with a digit are ordered as numbers.
static bool may_follow(const Field *added, const char *previous) {
    return !previous || (strcmp(previous, added->name) < 0 && !g_ascii_isdigit(previous[0]) &&
                         !g_ascii_isdigit(added->name[0]));
}

static bool compare(Changes *changes, Value before, Value after) {
    Field old = {};
    const char *last_added = nullptr;
    FOR_EACH_FIELD (field, after) {
        Field next = old;
        bool exists = (value_next_field(before, &next) && strcmp(next.name, field.name) == 0) ||
                      !value_missing(value_field(before, field.name));
        if (!exists) {
            if (!may_follow(&field, last_added) || !is_addressable(&field)) {
                return false;
            }
            note(changes, changes->set, &field, field.value);
            last_added = field.name;
        } else if (last_added || !unset_up_to(changes, before, &old, field.name)) {
            return false;
        } else if (!value_identical(old.value, field.value)) {
            if (!is_addressable(&old)) {
                return false;
            }
            change(changes, &old, field.value);
        }
    }
    return unset_up_to(changes, before, &old, nullptr);
}

bool changes_append(Buffer *output, const char *name, Value before, Value after) {
    size_t start = output->size;
    buffer_append_name(output, BSON_TYPE_DOCUMENT, name, strlen(name));
    size_t update = buffer_open_document(output);
    buffer_append_name(output, BSON_TYPE_DOCUMENT, "$set", strlen("$set"));
    size_t set = buffer_open_document(output);
    Changes changes = {.set = output};
    bool possible = compare(&changes, before, after);
    buffer_close_document(output, set);
    if (changes.unset.size > 0) {
        buffer_append_name(output, BSON_TYPE_DOCUMENT, "$unset", strlen("$unset"));
        size_t unset = buffer_open_document(output);
        buffer_append(output, changes.unset.data, changes.unset.size);
        buffer_close_document(output, unset);
    }
    buffer_close_document(output, update);
    buffer_release(&changes.unset);
    buffer_release(&changes.path);
    // Long paths may make the changes larger than the document, and than a command may be.
    possible = possible && output->size - start <= MAX_DOCUMENT_BYTES;
    output->size = possible ? output->size : start;
    return possible;
}
