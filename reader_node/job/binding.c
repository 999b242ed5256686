#include "reader_node/job/binding.h"

#include "reader_node/job/extended_json.h"
#include "reader_node/job/scalar.h"

// The definition travels to workers and is stored as text, so it stays well below a document's limit.
constexpr size_t MAX_BOUND_BYTES = 4 << 20;

typedef struct {
    size_t offset;
    Position position;
} Origin;

typedef struct {
    const Bindings *bindings;
    Context context;
    bool as_text; // within a wrapper such as $numberDecimal
} Setting;

static bool append_value(Bound *bound, const YamlNode *node, Setting setting, bson_type_t *type,
                         Error *error);

static void note_origin(Bound *bound, size_t offset, const YamlNode *node) {
    if (!bound->origins) {
        bound->origins = g_array_new(false, false, sizeof(Origin));
    }
    g_array_append_vals(bound->origins, &(Origin){offset, node->position}, 1);
}

static bool append_key(Bound *bound, const YamlNode *key, Setting setting, Error *error) {
    if (placeholder_in(key->text->str)) {
        return FAIL_NEAR(error, key->position, "a placeholder is data, never a key; write the key out");
    }
    g_autoptr(bson_t) holder = bson_new();
    if (!placeholder_fill(key->text, setting.bindings, CONTEXT_DATA, true, holder, error)) {
        return FAIL_LOCATED(error, key->position);
    }
    Value name = held_value(holder);
    buffer_append_name(&bound->bytes, BSON_TYPE_EOD, value_text(name), name.size - 5);
    return true;
}

static bool append_container(Bound *bound, const YamlNode *node, Setting setting, Error *error) {
    size_t start = buffer_open_document(&bound->bytes);
    for (uint32_t i = 0; i < node->values->len; i++) {
        size_t type_offset = bound->bytes.size;
        Setting inner = setting;
        // A null has no bytes, so its origin lies on the next field's type, and that field's on its name.
        if (node->kind == NODE_LIST) {
            note_origin(bound, type_offset + 1, node_value_at(node, i));
            buffer_append_index(&bound->bytes, BSON_TYPE_EOD, i);
        } else {
            const YamlNode *key = node_key_at(node, i);
            note_origin(bound, type_offset + 1, key);
            inner.context = context_under(setting.context, key->text->str);
            if (!append_key(bound, key, setting, error)) {
                return false;
            }
        }
        bson_type_t type = BSON_TYPE_EOD;
        if (!append_value(bound, node_value_at(node, i), inner, &type, error)) {
            return false;
        }
        bound->bytes.data[type_offset] = (uint8_t)type;
    }
    buffer_close_document(&bound->bytes, start);
    return true;
}

static bool hold_wrapped(const YamlNode *node, const Wrapper *wrapper, Setting setting, bson_t *holder,
                         Error *error) {
    g_auto(Bound) content = {};
    Setting inner = {setting.bindings, context_within_wrapper(setting.context, wrapper->key),
                     wrapper->takes_text};
    if (!append_container(&content, node, inner, error)) {
        return false;
    }
    for (const char *const *scope = setting.bindings->pending; scope && *scope; scope++) {
        if (node_find_placeholder(node, *scope)) {
            g_autofree char *spelt = value_json(value_document(content.bytes.data));
            return BSON_APPEND_UTF8(holder, HELD, spelt);
        }
    }
    return extended_json_unwrap(wrapper, value_document(content.bytes.data), setting.bindings->zone, holder,
                                error) ||
           FAIL_LOCATED(error, node->position);
}

static bool hold_scalar(const YamlNode *node, Setting setting, bson_t *holder, Error *error) {
    if (node->verbatim) {
        return bson_append_utf8(holder, HELD, -1, node->text->str, (int)node->text->len);
    }
    bool as_text = setting.as_text || (context_is_text(setting.context) && !node_is_null(node));
    bool held = as_text || placeholder_syntax_in(node->text->str)
                    ? placeholder_fill(node->text, setting.bindings, setting.context, as_text, holder, error)
                    : scalar_resolve(node, holder, error);
    return held || FAIL_LOCATED(error, node->position);
}

static bool append_value(Bound *bound, const YamlNode *node, Setting setting, bson_type_t *type,
                         Error *error) {
    note_origin(bound, bound->bytes.size, node);
    setting.context = node->kind == NODE_LIST ? context_of_list(setting.context) : setting.context;
    const Wrapper *wrapper = extended_json_wrapper(node);
    if (node->kind != NODE_SCALAR && !wrapper) {
        *type = node->kind == NODE_LIST ? BSON_TYPE_ARRAY : BSON_TYPE_DOCUMENT;
        return append_container(bound, node, setting, error);
    }
    g_autoptr(bson_t) holder = bson_new();
    if (!(wrapper ? hold_wrapped(node, wrapper, setting, holder, error)
                  : hold_scalar(node, setting, holder, error))) {
        return false;
    }
    Value value = held_value(holder);
    if (context_is_expression(setting.context) && !node->verbatim &&
        (placeholder_syntax_in(node->text->str) || node_has_placeholder(node))) {
        size_t start = buffer_open_document(&bound->bytes);
        buffer_append_field(&bound->bytes, "$literal", strlen("$literal"), value);
        *type = buffer_close_document(&bound->bytes, start).type;
    } else {
        buffer_append(&bound->bytes, value.data, value.size);
        *type = value.type;
    }
    return bound->bytes.size <= MAX_BOUND_BYTES ||
           FAIL_NEAR(error, node->position, "the step grows past 4 MiB here; use fewer or shorter values");
}

bool bind_node(const YamlNode *node, const Bindings *bindings, Context context, Bound *bound, Error *error) {
    bson_type_t type = BSON_TYPE_EOD;
    if (!append_value(bound, node, (Setting){bindings, context, false}, &type, error)) {
        return false;
    }
    bound->value = (Value){bound->bytes.data, (uint32_t)bound->bytes.size, type};
    return true;
}

void bound_release(Bound *bound) {
    buffer_release(&bound->bytes);
    if (bound->origins) {
        g_array_unref(bound->origins);
    }
    *bound = (Bound){};
}

Position bound_position(const Bound *bound, const void *at) {
    size_t offset = (uintptr_t)at - (uintptr_t)bound->bytes.data;
    size_t index = offset < bound->bytes.size ? bound->origins->len - 1 : 0;
    while (g_array_index(bound->origins, Origin, index).offset > offset) {
        index--;
    }
    return g_array_index(bound->origins, Origin, index).position;
}

const YamlNode *node_find_placeholder(const YamlNode *node, const char *path) {
    if (!node || node->verbatim) {
        return nullptr;
    }
    if (placeholder_under(node->text->str, path)) {
        return node;
    }
    const YamlNode *found = nullptr;
    for (size_t i = 0; !found && i < node->values->len; i++) {
        found = node_find_placeholder(node_value_at(node, i), path);
    }
    return found;
}

bool node_has_placeholder(const YamlNode *node) {
    return node_find_placeholder(node, nullptr) != nullptr;
}

static void placeholder_destroy(Placeholder *placeholder) {
    g_free(placeholder->name);
    g_free(placeholder);
}

static void collect(const YamlNode *node, const char *const *scopes, GHashTable *seen, GPtrArray *found) {
    if (!node || node->verbatim) {
        return;
    }
    const char *cursor = node->text->str;
    for (char *path = placeholder_next(&cursor); path; path = placeholder_next(&cursor)) {
        bool is_new = g_hash_table_add(seen, path);
        for (const char *const *scope = scopes; is_new && *scope; scope++) {
            if (g_str_has_prefix(path, *scope) && path[strlen(*scope)] == '.') {
                Placeholder placeholder = {*scope, g_strdup(path + strlen(*scope) + 1), node->position};
                g_ptr_array_add(found, g_memdup2(&placeholder, sizeof placeholder));
            }
        }
    }
    for (size_t i = 0; i < node->values->len; i++) {
        collect(node_value_at(node, i), scopes, seen, found);
    }
}

GPtrArray *node_placeholders(const YamlNode *node, const char *const *scopes) {
    GPtrArray *found = g_ptr_array_new_with_free_func((GDestroyNotify)placeholder_destroy);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    collect(node, scopes, seen, found);
    return found;
}
