#include "shared/file/csv/outline.h"

static GNode *add_node(GNode *parent, Stroke stroke) {
    return g_node_prepend_data(parent, g_memdup2(&stroke, sizeof stroke));
}

static void add_column(GNode *parent, GHashTable *documents, const char *name, size_t index) {
    const char *part = name;
    for (const char *dot = column_name_nests(name) ? strchr(part, '.') : nullptr; dot;
         dot = strchr(part, '.')) {
        g_autofree char *path = g_strndup(name, (size_t)(dot - name));
        GNode *document = g_hash_table_lookup(documents, path);
        if (!document) {
            document = add_node(parent, (Stroke){.kind = STROKE_OPEN, .name = {part, (size_t)(dot - part)}});
            g_hash_table_insert(documents, g_steal_pointer(&path), document);
        }
        parent = document;
        part = dot + 1;
    }
    add_node(parent, (Stroke){.kind = STROKE_CELL, .name = {part, strlen(part)}, .index = index});
}

static void flatten(GNode *parent, GArray *strokes) {
    for (GNode *node = g_node_last_child(parent); node; node = node->prev) {
        Stroke close = {.kind = STROKE_CLOSE, .index = strokes->len};
        g_array_append_vals(strokes, node->data, 1);
        g_free(node->data);
        if (node->children) {
            flatten(node, strokes);
            g_array_append_val(strokes, close);
        }
    }
}

GArray *outline_new(const Layout *layout) {
    g_autoptr(GHashTable) documents = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    GNode *root = g_node_new(nullptr);
    for (size_t i = 0; i < layout->count; i++) {
        if (*layout->columns[i].name) {
            add_column(root, documents, layout->columns[i].name, i);
        }
    }
    GArray *strokes = g_array_new(false, false, sizeof(Stroke));
    flatten(root, strokes);
    g_node_destroy(root);
    return strokes;
}
