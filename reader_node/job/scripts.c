#include "reader_node/job/scripts.h"

#include "reader_node/job/placeholder.h"
#include "reader_node/job/source_text.h"

static YamlNode *verbatim(const char *text, gssize length, Position position) {
    YamlNode *node = node_new(NODE_SCALAR, position);
    g_string_append_len(node->text, text, length);
    node->verbatim = true;
    return node;
}

// The old node is left as it is, since an alias may share it.
static void replace(GPtrArray *nodes, size_t index, YamlNode *node) {
    node_release(nodes->pdata[index]);
    nodes->pdata[index] = node;
}

static void add_text(YamlNode *mapping, const char *key, const char *text) {
    g_autoptr(YamlNode) key_node = verbatim(key, -1, mapping->position);
    g_autoptr(YamlNode) value = verbatim(text, -1, mapping->position);
    node_add(mapping, key_node, value);
}

// How an editor saved the file makes no difference, so that it cannot keep a job from resuming.
static YamlNode *read_script(const YamlNode *name, Error *error) {
    if (placeholder_in(name->text->str)) {
        error_set(error, ERROR_USAGE, nullptr,
                  "a placeholder is data, never the choice of a script; read `ctx.params` in the script");
        error_locate(error, name->position);
        return nullptr;
    }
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
    YamlNode *script = node_new(NODE_MAPPING, name->position);
    script->verbatim = true;
    add_text(script, "name", base_name);
    add_text(script, "source", source->str);
    return script;
}

static bool embed(const YamlNode *stage, size_t index, Error *error) {
    const YamlNode *key = node_key_at(stage, index);
    const YamlNode *value = node_value_at(stage, index);
    bool is_file = g_str_equal(key->text->str, "lua_file");
    if (value->verbatim || (!is_file && !g_str_equal(key->text->str, "lua"))) {
        return true;
    }
    if (is_file && node_value(stage, "lua")) {
        return FAIL_NEAR(error, key->position, "give either `lua` or `lua_file`");
    }
    if (value->kind != NODE_SCALAR || node_is_null(value)) {
        return FAIL_NEAR(
            error, key->position, "%s",
            is_file ? "`lua_file` takes the path of a script"
                    : "`lua` takes the text of a script; write `lua: |`, and indent the script below it");
    }
    YamlNode *script = is_file ? read_script(value, error)
                               : verbatim(value->text->str, (gssize)value->text->len, value->position);
    if (script) {
        replace(stage->values, index, script);
        replace(stage->keys, index, verbatim("lua", -1, key->position));
    }
    return script;
}

static bool embed_all(const YamlNode *mapping, Error *error) {
    for (size_t field = 0; mapping && field < mapping->keys->len; field++) {
        if (!embed(mapping, field, error)) {
            return false;
        }
    }
    return true;
}

YamlNode *scripts_read_listeners(const YamlNode *mapping, const YamlNode *inherited, Error *error) {
    const YamlNode *names = node_value(mapping, "listeners");
    g_autoptr(YamlNode) scripts = node_new(NODE_LIST, node_key_position(mapping, "listeners"));
    for (size_t i = 0; inherited && i < inherited->values->len; i++) {
        node_add(scripts, nullptr, inherited->values->pdata[i]);
    }
    bool listed = !names || names->kind == NODE_LIST;
    for (size_t i = 0; names && listed && i < names->values->len; i++) {
        const YamlNode *name = node_value_at(names, i);
        listed = name->kind == NODE_SCALAR && !node_is_null(name);
        g_autoptr(YamlNode) script = listed ? read_script(name, error) : nullptr;
        if (script) {
            node_add(scripts, nullptr, script);
        } else if (listed) {
            return nullptr;
        }
    }
    if (!listed) {
        error_set(error, ERROR_USAGE, nullptr,
                  "`listeners` takes a list of scripts' paths, as in `listeners: [audit.lua]`");
        error_locate(error, scripts->position);
        return nullptr;
    }
    return g_steal_pointer(&scripts);
}

static YamlNode *without_flow(const YamlNode *step, YamlNode *listeners) {
    YamlNode *copy = node_new(NODE_MAPPING, step->position);
    for (size_t i = 0; i < step->keys->len; i++) {
        if (!g_strv_contains(WORD_LIST("next", "parallel", "listeners"), node_key_at(step, i)->text->str)) {
            node_add(copy, step->keys->pdata[i], step->values->pdata[i]);
        }
    }
    if (listeners->values->len > 0) {
        g_autoptr(YamlNode) key = verbatim("listeners", -1, listeners->position);
        node_add(copy, key, listeners);
    }
    return copy;
}

YamlNode *scripts_embed(const YamlNode *step, const YamlNode *job_listeners, Error *error) {
    if (step->kind != NODE_MAPPING) {
        return node_acquire((YamlNode *)step);
    }
    const YamlNode *stages = node_value(step, "process");
    for (size_t i = 0; stages && i < stages->values->len; i++) {
        if (!embed_all(node_value_at(stages, i), error)) {
            return nullptr;
        }
    }
    g_autoptr(YamlNode) listeners = embed_all(node_value(step, "task"), error)
                                        ? scripts_read_listeners(step, job_listeners, error)
                                        : nullptr;
    return listeners ? without_flow(step, listeners) : nullptr;
}
