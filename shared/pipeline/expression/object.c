// `{a: A, b: B}`. A field whose value is missing is left out.
#include "shared/pipeline/expression/forms.h"
#include "shared/pipeline/path.h"

typedef struct {
    const char *name;
    uint32_t name_length;
    const Expression *value;
} Member;

typedef struct {
    Expression base;
    Member *members;
    uint32_t count;
} Object;

static bool evaluate(const Expression *self, const Scope *scope, Value *result, Error *error) {
    const Object *object = (const Object *)self;
    Buffer *output = scratch_take(scope->scratch, error);
    if (!output) {
        return false;
    }
    size_t start = buffer_open_document(output);
    for (uint32_t index = 0; index < object->count; index++) {
        const Member *member = &object->members[index];
        if (!expression_append_field(member->value, scope, member->name, member->name_length, output,
                                     error)) {
            return false;
        }
    }
    *result = buffer_close_document(output, start);
    return true;
}

const Expression *object_compile(Compiler *compiler, Value spec, Error *error) {
    Object *object = COMPILER_NEW(compiler, Object, 1);
    object->base.evaluate = evaluate;
    object->members = COMPILER_NEW(compiler, Member, count_fields(spec));
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH_FIELD (field, spec) {
        if (!g_hash_table_add(names, (char *)field.name)) {
            error_set(error, ERROR_USAGE, field.name, "the field `%s` is given twice", field.name);
            return nullptr;
        }
        const Expression *value =
            path_check_name(&field, error) ? expression_compile(compiler, field.value, error) : nullptr;
        if (!value) {
            return nullptr;
        }
        object->members[object->count++] = (Member){field.name, field.name_length, value};
    }
    return &object->base;
}
