#include "shared/pipeline/join/keys.h"

static void add_elements(Value array, GArray *keys) {
    FOR_EACH_FIELD (element, array) {
        g_array_append_val(keys, element.value);
    }
}

static bool is_position(const char *name) {
    return !name[strspn(name, "0123456789")] && (name[0] != '0' || !name[1]);
}

static void walk_item(Value value, const char *const *path, GArray *keys) {
    if (!*path && value.type == BSON_TYPE_ARRAY) {
        add_elements(value, keys);
    } else if (!*path && !value_missing(value)) {
        g_array_append_val(keys, value);
    } else if (value.type == BSON_TYPE_DOCUMENT || (value.type == BSON_TYPE_ARRAY && is_position(*path))) {
        walk_item(value_field(value, *path), path + 1, keys);
    } else {
        FOR_EACH_FIELD (element, value) {
            if (element.value.type == BSON_TYPE_DOCUMENT) {
                walk_item(element.value, path, keys);
            }
        }
    }
}

void keys_of_item(Value item, const char *const *path, GArray *keys) {
    guint before = keys->len;
    walk_item(item, path, keys);
    if (keys->len == before) {
        g_array_append_vals(keys, (Value[]){null_value()}, 1);
    }
}

// In a query, a number in the path is both a position in the array and a name in its documents.
static void walk_foreign_array(Value array, const char *const *path, GArray *keys) {
    FOR_EACH_FIELD (element, array) {
        if (element.value.type == BSON_TYPE_DOCUMENT) {
            keys_of_foreign(element.value, path, keys);
        }
        if (!g_str_equal(element.name, *path)) {
            continue;
        }
        if (path[1]) {
            keys_of_foreign(element.value, path + 1, keys);
        } else {
            g_array_append_val(keys, element.value);
        }
    }
}

void keys_of_foreign(Value document, const char *const *path, GArray *keys) {
    if (document.type == BSON_TYPE_ARRAY) {
        walk_foreign_array(document, path, keys);
        return;
    }
    Value value = value_field(document, *path);
    if (path[1]) {
        keys_of_foreign(value, path + 1, keys);
    } else if (!value_missing(value)) {
        g_array_append_val(keys, value);
        add_elements(value.type == BSON_TYPE_ARRAY ? value : (Value){}, keys);
    }
}
