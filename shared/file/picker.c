#include "shared/file/picker.h"

// The paths form a tree, with one node for each distinct start of a path.
typedef struct Node {
    char *name;
    size_t name_length;
    GHashTable *children; // by name; nullptr in a leaf
    guint child_count;
    // Documents mostly have their fields in one order, so the last one predicts the next without hashing.
    struct Node *first_found;
    struct Node *found_next;
    uint64_t round; // in which `value` was found
    Value value;
} Node;

typedef struct {
    const Node *nested;
    const Node *literal;
} Column;

struct Picker {
    GPtrArray *nodes; // the root is first
    GArray *columns;
    Value *values;
    uint64_t round;
};

static void node_destroy(void *pointer) {
    Node *node = pointer;
    g_clear_pointer(&node->children, g_hash_table_unref);
    g_free(node->name);
    g_free(node);
}

static Node *child_named(Picker *picker, Node *parent, const char *name) {
    if (!parent->children) {
        parent->children = g_hash_table_new(g_str_hash, g_str_equal);
    }
    Node *child = g_hash_table_lookup(parent->children, name);
    if (!child) {
        child = g_new(Node, 1);
        *child = (Node){.name = g_strdup(name), .name_length = strlen(name)};
        g_ptr_array_add(picker->nodes, child);
        g_hash_table_insert(parent->children, child->name, child);
        parent->child_count++;
    }
    return child;
}

Picker *picker_new(Value paths) {
    Picker *picker = g_new0(Picker, 1);
    picker->nodes = g_ptr_array_new_with_free_func(node_destroy);
    picker->columns = g_array_new(false, false, sizeof(Column));
    Node *root = g_new0(Node, 1);
    g_ptr_array_add(picker->nodes, root);
    FOR_EACH_FIELD (path, paths) {
        g_auto(GStrv) parts = g_strsplit(value_text(path.value), ".", -1);
        Node *node = root;
        for (char **part = parts; *part; part++) {
            node = child_named(picker, node, *part);
        }
        Column column = {node, child_named(picker, root, value_text(path.value))};
        g_array_append_val(picker->columns, column);
    }
    picker->values = g_new(Value, picker->columns->len);
    return picker;
}

void picker_destroy(Picker *picker) {
    if (picker) {
        g_ptr_array_unref(picker->nodes);
        g_array_unref(picker->columns);
        g_free(picker->values);
        g_free(picker);
    }
}

static void visit(Node *parent, Value container, uint64_t round) {
    Node **expected = &parent->first_found;
    guint wanted = parent->child_count;
    for (Field field = {}; wanted > 0 && value_next_field(container, &field);) {
        Node *node = *expected;
        if (!node || node->name_length != field.name_length ||
            memcmp(node->name, field.name, field.name_length) != 0) {
            node = g_hash_table_lookup(parent->children, field.name);
        }
        // Of two fields with one name the first counts, as on the server.
        if (!node || node->round == round) {
            continue;
        }
        *expected = node;
        expected = &node->found_next;
        wanted--;
        node->round = round;
        node->value = field.value;
        if (node->children) {
            visit(node, field.value, round);
        }
    }
}

const Value *picker_pick(Picker *picker, Value document) {
    uint64_t round = ++picker->round;
    visit(g_ptr_array_index(picker->nodes, 0), document, round);
    for (guint i = 0; i < picker->columns->len; i++) {
        Column column = g_array_index(picker->columns, Column, i);
        const Node *node = column.nested->round == round ? column.nested : column.literal;
        picker->values[i] = node->round == round ? node->value : (Value){};
    }
    return picker->values;
}
