// `$a.b`, and variables, each with or without a path.
#include "shared/pipeline/expression/forms.h"
#include "shared/pipeline/expression/result.h"
#include "shared/pipeline/expression/variable.h"
#include "shared/pipeline/path.h"

typedef struct {
    Expression base;
    const char *const *parts;
    const Binding *binding; // where the path starts, or nullptr for the item
} FieldPath;

typedef struct {
    Expression base;
    const Surroundings *surroundings;
} Now;

// Follows `*parts` through documents, and stops early at an array.
static Value descend(Value value, const char *const **parts) {
    for (; **parts && value.type != BSON_TYPE_ARRAY; ++*parts) {
        value = value_field(value, **parts);
    }
    return value;
}

// Writes the array of what the path gives in each document of `array`. Other elements give nothing, even
// arrays. The result is about as large as `array` at most, so it needs no check.
static Value gather(Value array, const char *const *parts, Buffer *output) {
    size_t start = buffer_open_document(output);
    uint32_t count = 0;
    FOR_EACH_FIELD (element, array) {
        const char *const *rest = parts;
        Value found = element.value.type == BSON_TYPE_DOCUMENT ? descend(element.value, &rest) : (Value){};
        if (value_missing(found)) {
            continue;
        }
        buffer_append_index(output, found.type, count++);
        if (*rest) {
            gather(found, rest, output);
        } else {
            buffer_append(output, found.data, found.size);
        }
    }
    Value gathered = buffer_close_document(output, start);
    gathered.type = BSON_TYPE_ARRAY;
    return gathered;
}

static bool evaluate(const Expression *self, const Scope *scope, Value *result, Error *error) {
    const FieldPath *path = (const FieldPath *)self;
    const char *const *rest = path->parts;
    *result = descend(path->binding ? path->binding->value : scope->root, &rest);
    if (!*rest) {
        return true;
    }
    Buffer *output = scratch_take(scope->scratch, error);
    if (!output) {
        return false;
    }
    *result = gather(*result, rest, output);
    return true;
}

static const Expression *field_path_new(Compiler *compiler, const Binding *binding,
                                        const char *const *parts) {
    if (!binding) {
        compiler_note_input(compiler, parts[0]);
    }
    FieldPath *path = COMPILER_NEW(compiler, FieldPath, 1);
    *path = (FieldPath){{evaluate}, parts, binding};
    return &path->base;
}

const Binding *field_path_steady_loop(const Compiler *compiler, const Expression *expression) {
    if (expression->evaluate != evaluate) {
        return nullptr;
    }
    const Binding *start = ((const FieldPath *)expression)->binding;
    const Binding *loop = nullptr;
    for (const Binding *binding = compiler->bindings; binding != start; binding = binding->outer) {
        loop = binding->is_element ? binding : loop;
    }
    return loop;
}

const Expression *current_compile(Compiler *compiler) {
    static const char *const NO_PARTS[] = {nullptr};
    return field_path_new(compiler, variable_find(compiler, "CURRENT"), NO_PARTS);
}

static bool evaluate_now(const Expression *self, const Scope *scope, Value *result, Error *error) {
    return result_date(scope, ((const Now *)self)->surroundings->now, result, error);
}

// `parts` starts with the variable's name.
static const Expression *variable_compile(Compiler *compiler, const char *const *parts, const void *at,
                                          Error *error) {
    const Binding *binding = variable_find(compiler, parts[0]);
    if (binding || g_str_equal(parts[0], "ROOT") || g_str_equal(parts[0], "CURRENT")) {
        return field_path_new(compiler, binding, parts + 1);
    }
    bool is_now = g_str_equal(parts[0], "NOW");
    if (is_now && !parts[1]) {
        Now *now = COMPILER_NEW(compiler, Now, 1);
        *now = (Now){{evaluate_now}, &compiler->surroundings};
        return &now->base;
    }
    if (is_now || g_str_equal(parts[0], "REMOVE")) {
        return literal_compile(compiler, (Value){}, error);
    }
    variable_refuse(compiler, parts[0], at, error);
    return nullptr;
}

const Expression *field_path_compile(Compiler *compiler, Value spec, Error *error) {
    const char *text = path_text(spec, error);
    if (!text) {
        return nullptr;
    }
    bool is_variable = text[1] == '$';
    const char *const *parts = path_split(compiler, text + 1 + is_variable, spec.data, error);
    if (!parts) {
        error_prefix(error, "`%s` is read as a field path (for the text itself, use `$literal`)", text);
        return nullptr;
    }
    return is_variable ? variable_compile(compiler, parts, spec.data, error)
                       : field_path_new(compiler, variable_find(compiler, "CURRENT"), parts);
}
