// A job file as a tree that remembers where each part was written. An alias shares its anchor's node.
#pragma once

#include "shared/step/keys.h"

typedef struct {
    const char *path;
    int line; // from 1, as is the column
    int column;
} Position;

typedef enum {
    NODE_SCALAR,
    NODE_LIST,
    NODE_MAPPING,
} NodeKind;

typedef struct {
    NodeKind kind;
    Position position;
    GString *text;     // a scalar's; else empty
    bool plain;        // an unquoted scalar, whose type follows from its text
    bool verbatim;     // part of a script, in which `${` is no placeholder
    GPtrArray *keys;   // a mapping's, all scalars; else empty
    GPtrArray *values; // a list's or a mapping's; else empty
    size_t weight;     // about the bytes that it takes with its aliases expanded
    size_t height;     // levels of nesting, aliases included
} YamlNode;

// The result is counted: release it with node_release.
YamlNode *node_new(NodeKind kind, Position position);
YamlNode *node_acquire(YamlNode *node);
void node_release(YamlNode *node);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(YamlNode, node_release)

// Acquires both. `key` is nullptr in a list.
void node_add(YamlNode *container, YamlNode *key, YamlNode *value);

static inline const YamlNode *node_key_at(const YamlNode *mapping, size_t index) {
    return mapping->keys->pdata[index];
}

static inline const YamlNode *node_value_at(const YamlNode *container, size_t index) {
    return container->values->pdata[index];
}

// Both are nullptr if the node is no mapping or lacks the key.
const YamlNode *node_key(const YamlNode *mapping, const char *key);
const YamlNode *node_value(const YamlNode *mapping, const char *key);

// The value at the end of a dotted path of keys, or nullptr.
const YamlNode *node_at_path(const YamlNode *mapping, const char *path);

// Where the last key on that path is written; if it is left out, the nearest one around it.
Position node_key_position(const YamlNode *mapping, const char *path);

bool node_is_null(const YamlNode *node);

bool node_check_keys(const YamlNode *mapping, const Vocabulary *keys, Error *error);

// Puts FILE:LINE:COLUMN in front of the cause.
void error_locate(Error *error, Position position);

#define FAIL_LOCATED(error, position) (error_locate(error, position), false)
#define FAIL_NEAR(error, position, ...)                                                                      \
    (error_set(error, ERROR_USAGE, nullptr, __VA_ARGS__), FAIL_LOCATED(error, position))
