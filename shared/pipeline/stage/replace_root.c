// `$replaceRoot: {newRoot: EXPRESSION}` and `$replaceWith: EXPRESSION`.
#include "shared/pipeline/arrays/arrays.h"
#include "shared/pipeline/stage/stage.h"

typedef struct {
    Stage base;
    const char *name;
    const Expression *root;
} Replacement;

static bool push(Stage *self, Value item, Error *error) {
    const Replacement *replacement = (const Replacement *)self;
    uint32_t taken = self->scratch->taken;
    Value root;
    if (!replacement->root->evaluate(replacement->root, &(Scope){item, self->scratch}, &root, error) ||
        !expect_type(replacement->name, root, BSON_TYPE_DOCUMENT, error)) {
        return false;
    }
    root = buffer_hold(self->output, root);
    scratch_rewind(self->scratch, taken);
    return self->next->push(self->next, root, error);
}

Stage *replace_root_compile(Compiler *compiler, const Field *call, Error *error) {
    Replacement *replacement = COMPILER_NEW(compiler, Replacement, 1);
    *replacement =
        (Replacement){{.push = push, .id_fate = ID_COMPUTED, .rewrites = true}, .name = call->name};
    if (g_str_equal(call->name, "$replaceWith")) {
        replacement->root = expression_compile(compiler, call->value, error);
        return replacement->root ? &replacement->base : nullptr;
    }
    const NamedArgument arguments[] = {{"newRoot", .required = true, .expression = &replacement->root}, {}};
    return arguments_named(compiler, &(Call){.name = call->name, .spec = call->value}, arguments, error)
               ? &replacement->base
               : nullptr;
}
