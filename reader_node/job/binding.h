// Turns a part of the job file into BSON with its placeholders bound, and remembers where each byte came
// from.
#pragma once

#include "reader_node/job/placeholder.h"
#include "shared/value/buffer.h"

// It starts as `(Bound){}`.
typedef struct {
    Value value;
    Buffer bytes;
    GArray *origins;
} Bound;

// Release the result after a failure too.
bool bind_node(const YamlNode *node, const Bindings *bindings, Context context, Bound *bound, Error *error);
void bound_release(Bound *bound);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Bound, bound_release)

// Where the key or the value that holds that byte was written.
Position bound_position(const Bound *bound, const void *at);

// Whether a placeholder stands anywhere within the node, which may be nullptr.
bool node_has_placeholder(const YamlNode *node);

// The first scalar within it that has one under `path`, as for placeholder_under; else nullptr.
const YamlNode *node_find_placeholder(const YamlNode *node, const char *path);

typedef struct {
    const char *scope;
    char *name; // the rest of its path
    Position position;
} Placeholder;

// An array of the Placeholders of these scopes within the node, each once. It points into `scopes`.
GPtrArray *node_placeholders(const YamlNode *node, const char *const *scopes);
