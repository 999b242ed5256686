// `$let`.
#include "shared/pipeline/expression/variable.h"
#include "shared/pipeline/objects/objects.h"

typedef struct {
    const Expression *value;
    Binding *binding;
} Definition;

typedef struct {
    Expression base;
    Definition *definitions;
    uint32_t count;
    const Expression *body;
} Let;

static bool evaluate(const Expression *self, const Scope *scope, Value *result, Error *error) {
    const Let *let = (const Let *)self;
    for (uint32_t index = 0; index < let->count; index++) {
        const Definition *definition = &let->definitions[index];
        if (!definition->value->evaluate(definition->value, scope, &definition->binding->value, error)) {
            return false;
        }
    }
    return let->body->evaluate(let->body, scope, result, error);
}

// All the values come first, since none may see the variables beside it.
static bool define_all(Compiler *compiler, Let *let, Value vars, Error *error) {
    if (vars.type != BSON_TYPE_DOCUMENT) {
        return FAIL_AT(error, vars.data, "`vars` takes an object of names and their values, not %s",
                       value_type_name(vars));
    }
    let->definitions = COMPILER_NEW(compiler, Definition, count_fields(vars));
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH_FIELD (field, vars) {
        if (!g_hash_table_add(names, (char *)field.name)) {
            return FAIL_AT(error, field.name, "the variable `%s` is given twice", field.name);
        }
        const Expression *value = expression_compile(compiler, field.value, error);
        if (!value) {
            return false;
        }
        let->definitions[let->count++].value = value;
    }
    Field field = {};
    for (uint32_t index = 0; index < let->count && value_next_field(vars, &field); index++) {
        let->definitions[index].binding = variable_define(compiler, field.name, field.name, error);
        if (!let->definitions[index].binding) {
            return false;
        }
    }
    return true;
}

const Expression *let_compile(Compiler *compiler, const Call *call, Error *error) {
    Let *let = COMPILER_NEW(compiler, Let, 1);
    let->base.evaluate = evaluate;
    const NamedArgument arguments[] = {{"vars", .required = true}, {"in", .required = true}, {}};
    Binding *outer = compiler->bindings;
    if (arguments_named(compiler, call, arguments, error) &&
        define_all(compiler, let, value_field(call->spec, "vars"), error)) {
        let->body = expression_compile(compiler, value_field(call->spec, "in"), error);
    }
    compiler->bindings = outer;
    return let->body ? &let->base : nullptr;
}
