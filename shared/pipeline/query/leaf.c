// The values that a query's path reaches. Where it ends at a scalar or a document without the next name, it
// reaches a missing value; but within an array, only documents and the element that a number names count.
#include "shared/pipeline/query/clause.h"

typedef struct {
    const Leaf *leaf;
    const Scope *scope;
    Error *error;
} Walk;

static Verdict reach(const Walk *walk, Value value) {
    return walk->leaf->test_value(walk->leaf, value, walk->scope, walk->error);
}

static Verdict reach_array(const Walk *walk, Value array) {
    for (Field element = {}; !walk->leaf->whole_arrays && value_next_field(array, &element);) {
        Verdict verdict = reach(walk, element.value);
        if (verdict != VERDICT_NO) {
            return verdict;
        }
    }
    return reach(walk, array);
}

// If the path starts with the field's name, what follows: nothing, or a dot and more. Else nullptr.
static const char *past_name(const char *path, const Field *field) {
    for (uint32_t index = 0; index < field->name_length; index++) {
        if (path[index] != field->name[index] || path[index] == '.') {
            return nullptr;
        }
    }
    const char *rest = path + field->name_length;
    return !*rest || *rest == '.' ? rest : nullptr;
}

static Verdict walk_array(const Walk *walk, Value array, const char *path);

static Verdict walk_document(const Walk *walk, Value document, const char *path) {
    FOR_EACH_FIELD (field, document) {
        const char *rest = past_name(path, &field);
        if (!rest) {
            continue;
        }
        if (field.value.type == BSON_TYPE_ARRAY) {
            return walk_array(walk, field.value, *rest ? rest + 1 : rest);
        }
        if (!*rest) {
            return reach(walk, field.value);
        }
        return field.value.type == BSON_TYPE_DOCUMENT ? walk_document(walk, field.value, rest + 1)
                                                      : reach(walk, (Value){});
    }
    return reach(walk, (Value){});
}

// An array that a last number names is not tested element by element.
static Verdict walk_numbered(const Walk *walk, Value element, const char *rest) {
    if (!*rest) {
        return reach(walk, element);
    }
    if (element.type == BSON_TYPE_ARRAY) {
        return walk_array(walk, element, rest + 1);
    }
    return element.type == BSON_TYPE_DOCUMENT ? walk_document(walk, element, rest + 1) : VERDICT_NO;
}

static Verdict walk_array(const Walk *walk, Value array, const char *path) {
    if (!*path) {
        return reach_array(walk, array);
    }
    FOR_EACH_FIELD (element, array) {
        Verdict verdict =
            element.value.type == BSON_TYPE_DOCUMENT ? walk_document(walk, element.value, path) : VERDICT_NO;
        const char *rest = verdict == VERDICT_NO ? past_name(path, &element) : nullptr;
        if (rest) {
            verdict = walk_numbered(walk, element.value, rest);
        }
        if (verdict != VERDICT_NO) {
            return verdict;
        }
    }
    return VERDICT_NO;
}

static Verdict test(const Query *self, Value subject, const Scope *scope, Error *error) {
    const Walk walk = {(const Leaf *)self, scope, error};
    return walk.leaf->path ? walk_document(&walk, subject, walk.leaf->path) : reach(&walk, subject);
}

Leaf leaf_of(const Clause *clause, TestValue *test_value) {
    return (Leaf){.base = {.test = test}, .test_value = test_value, .path = clause->path};
}
