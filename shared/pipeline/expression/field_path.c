// `$a.b`, and the variables `$$ROOT`, `$$CURRENT` and `$$REMOVE`, each with or without a path.
#include "shared/pipeline/expression/forms.h"
#include "shared/pipeline/path.h"

typedef struct {
    Expression base;
    const char *const *parts;
} FieldPath;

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
    const char *const *rest = ((const FieldPath *)self)->parts;
    *result = descend(scope->root, &rest);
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

static const Expression *field_path_new(Compiler *compiler, const char *const *parts) {
    compiler_note_input(compiler, parts[0]);
    FieldPath *path = COMPILER_NEW(compiler, FieldPath, 1);
    *path = (FieldPath){{evaluate}, parts};
    return &path->base;
}

const Expression *field_path_compile(Compiler *compiler, Value spec, Error *error) {
    static const char *const VARIABLES[] = {"$$ROOT", "$$CURRENT", "$$REMOVE", nullptr};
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
    if (!is_variable) {
        return field_path_new(compiler, parts);
    }
    g_autofree char *variable = g_strconcat("$$", parts[0], nullptr);
    if (!g_strv_contains(VARIABLES, variable)) {
        refuse_unknown("variable", variable, VARIABLES, spec.data, error);
        return nullptr;
    }
    return g_str_equal(variable, "$$REMOVE") ? literal_compile(compiler, (Value){}, error)
                                             : field_path_new(compiler, parts + 1);
}
