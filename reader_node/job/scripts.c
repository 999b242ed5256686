#include "reader_node/job/scripts.h"

#include "reader_node/job/placeholder.h"
#include "reader_node/job/source_text.h"

static Node *verbatim(const char *text, gssize length, Position position) {
    Node *node = node_new(NODE_SCALAR, position);
    g_string_append_len(node->text, text, length);
    node->verbatim = true;
    return node;
}

// The old node is left as it is, since an alias may share it.
static void replace(GPtrArray *nodes, size_t index, Node *node) {
    node_release(nodes->pdata[index]);
    nodes->pdata[index] = node;
}

static void add_text(Node *mapping, const char *key, const char *text) {
    g_autoptr(Node) key_node = verbatim(key, -1, mapping->position);
    g_autoptr(Node) value = verbatim(text, -1, mapping->position);
    node_add(mapping, key_node, value);
}

// How an editor saved the file makes no difference, so that it cannot keep a job from resuming.
static Node *read_script(const Node *name, Error *error) {
    g_autofree char *folder = g_path_get_dirname(name->position.path);
    const char *written = name->text->str;
    g_autofree char *path =
        g_path_is_absolute(written) ? g_strdup(written) : g_build_filename(folder, written, nullptr);
    g_autofree char *text = source_text_read(path, "script", error);
    if (!text) {
        error_locate(error, name->position);
        return nullptr;
    }
    const char *start = text + (g_str_has_prefix(text, "\ufeff") ? strlen("\ufeff") : 0);
    g_autoptr(GString) source = g_string_new(*start == '#' ? "--" : "");
    for (; *start; start++) {
        if (start[0] != '\r' || start[1] != '\n') {
            g_string_append_c(source, *start);
        }
    }
    g_autofree char *base_name = g_path_get_basename(path);
    Node *script = node_new(NODE_MAPPING, name->position);
    script->verbatim = true;
    add_text(script, "name", base_name);
    add_text(script, "source", source->str);
    return script;
}

static bool embed(const Node *stage, size_t index, Error *error) {
    const Node *key = node_key_at(stage, index);
    const Node *value = node_value_at(stage, index);
    bool is_file = g_str_equal(key->text->str, "lua_file");
    if (value->verbatim || (!is_file && !g_str_equal(key->text->str, "lua"))) {
        return true;
    }
    if (value->kind != NODE_SCALAR || node_is_null(value)) {
        return FAIL_NEAR(
            error, key->position, "%s",
            is_file ? "`lua_file` takes the path of a script"
                    : "`lua` takes the text of a script; write `lua: |`, and indent the script below it");
    }
    if (is_file && placeholder_in(value->text->str)) {
        return FAIL_NEAR(
            error, value->position,
            "a placeholder is data, never the choice of a script; read `ctx.params` in the script");
    }
    Node *script = is_file ? read_script(value, error)
                           : verbatim(value->text->str, (gssize)value->text->len, value->position);
    if (script) {
        replace(stage->values, index, script);
        replace(stage->keys, index, verbatim("lua", -1, key->position));
    }
    return script;
}

bool scripts_embed(const Node *step, Error *error) {
    const Node *stages = node_value(step, "process");
    for (size_t i = 0; stages && i < stages->values->len; i++) {
        const Node *stage = node_value_at(stages, i);
        for (size_t field = 0; field < stage->keys->len; field++) {
            if (!embed(stage, field, error)) {
                return false;
            }
        }
    }
    return true;
}
