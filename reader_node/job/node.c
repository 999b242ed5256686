#include "reader_node/job/node.h"

// What even an empty value costs.
constexpr size_t LEAST_WEIGHT = 8;

static void release_child(void *node) {
    node_release(node);
}

YamlNode *node_new(NodeKind kind, Position position) {
    YamlNode *node = g_rc_box_new(YamlNode);
    *node = (YamlNode){.kind = kind,
                       .position = position,
                       .text = g_string_new(""),
                       .keys = g_ptr_array_new_with_free_func(release_child),
                       .values = g_ptr_array_new_with_free_func(release_child),
                       .weight = LEAST_WEIGHT,
                       .height = kind != NODE_SCALAR};
    return node;
}

YamlNode *node_acquire(YamlNode *node) {
    return g_rc_box_acquire(node);
}

static void clear(void *memory) {
    YamlNode *node = memory;
    g_string_free(node->text, true);
    g_ptr_array_unref(node->keys);
    g_ptr_array_unref(node->values);
}

void node_release(YamlNode *node) {
    if (node) {
        g_rc_box_release_full(node, clear);
    }
}

void node_add(YamlNode *container, YamlNode *key, YamlNode *value) {
    if (key) {
        g_ptr_array_add(container->keys, node_acquire(key));
        container->weight += key->weight;
    }
    g_ptr_array_add(container->values, node_acquire(value));
    container->weight += value->weight;
    container->height = MAX(container->height, value->height + 1);
}

static bool find(const YamlNode *mapping, const char *key, size_t *index) {
    for (*index = 0; *index < mapping->keys->len; ++*index) {
        if (g_str_equal(node_key_at(mapping, *index)->text->str, key)) {
            return true;
        }
    }
    return false;
}

const YamlNode *node_key(const YamlNode *mapping, const char *key) {
    size_t index = 0;
    return find(mapping, key, &index) ? node_key_at(mapping, index) : nullptr;
}

const YamlNode *node_value(const YamlNode *mapping, const char *key) {
    size_t index = 0;
    return find(mapping, key, &index) ? node_value_at(mapping, index) : nullptr;
}

static const YamlNode *follow(const YamlNode *node, const char *path, Position *last_key) {
    *last_key = node->position;
    g_auto(GStrv) names = g_strsplit(path, ".", -1);
    for (char **name = names; *name && node; name++) {
        const YamlNode *key = node_key(node, *name);
        *last_key = key ? key->position : *last_key;
        node = node_value(node, *name);
    }
    return node;
}

const YamlNode *node_at_path(const YamlNode *mapping, const char *path) {
    return follow(mapping, path, &(Position){});
}

Position node_key_position(const YamlNode *mapping, const char *path) {
    Position position = {};
    follow(mapping, path, &position);
    return position;
}

bool node_is_null(const YamlNode *node) {
    return node->plain && g_strv_contains(WORD_LIST("", "~", "null", "Null", "NULL"), node->text->str);
}

bool node_check_keys(const YamlNode *mapping, const Vocabulary *keys, Error *error) {
    for (size_t i = 0; i < mapping->keys->len; i++) {
        const YamlNode *key = node_key_at(mapping, i);
        if (!vocabulary_find(keys, key->text->str, nullptr, nullptr, error)) {
            return FAIL_LOCATED(error, key->position);
        }
    }
    return true;
}

void error_locate(Error *error, Position position) {
    error->at = nullptr;
    error_prefix(error, "%s:%d:%d", position.path, position.line, position.column);
}
