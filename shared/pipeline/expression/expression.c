#include "shared/pipeline/expression/expression.h"

#include "shared/pipeline/expression/forms.h"

const Family FAMILIES[] = {{"arithmetic", ARITHMETIC_OPERATORS},
                           {"logic", LOGIC_OPERATORS},
                           {"strings", STRING_OPERATORS},
                           {"dates", DATE_OPERATORS},
                           {"types", TYPE_OPERATORS},
                           {"arrays", ARRAY_OPERATORS},
                           {"objects", OBJECT_OPERATORS},
                           {}};

const char *expression_operator(Value spec) {
    Field first = {};
    return spec.type == BSON_TYPE_DOCUMENT && value_next_field(spec, &first) && first.name[0] == '$'
               ? first.name
               : nullptr;
}

static const Expression *operator_compile(Compiler *compiler, Value spec, Error *error) {
    Field call = {};
    value_next_field(spec, &call);
    Field extra = call;
    if (value_next_field(spec, &extra)) {
        error_set(error, ERROR_USAGE, extra.name,
                  "the operator `%s` must be alone in its object, but `%s` follows it", call.name,
                  extra.name);
        return nullptr;
    }
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    for (const Family *family = FAMILIES; family->name; family++) {
        for (const Operator *row = family->operators; row->name; row++) {
            if (g_str_equal(call.name, row->name)) {
                return row->compile(compiler, &(Call){call.name, call.value, row->variant}, error);
            }
            g_ptr_array_add(known, (void *)row->name);
        }
    }
    g_ptr_array_add(known, nullptr);
    refuse_unknown("operator", call.name, (const char *const *)known->pdata, call.name, error);
    return nullptr;
}

static CompileExpression *form_of(Value spec) {
    switch (spec.type) {
    case BSON_TYPE_DOCUMENT:
        return expression_operator(spec) ? operator_compile : object_compile;
    case BSON_TYPE_ARRAY:
        return array_compile;
    case BSON_TYPE_UTF8:
        return spec.data[4] == '$' ? field_path_compile : literal_compile;
    default:
        return literal_compile;
    }
}

const Expression *expression_compile(Compiler *compiler, Value spec, Error *error) {
    if (compiler->nesting == MAX_NESTING) {
        error_set(error, ERROR_USAGE, spec.data, "expressions may nest at most %d levels deep", MAX_NESTING);
        return nullptr;
    }
    compiler->nesting++;
    const Expression *expression = form_of(spec)(compiler, spec, error);
    compiler->nesting--;
    return expression;
}

bool expression_append_field(const Expression *expression, const Scope *scope, const char *name,
                             size_t name_length, Buffer *output, Error *error) {
    uint32_t taken = scope->scratch->taken;
    Value value;
    if (!expression->evaluate(expression, scope, &value, error) ||
        !scratch_admits(output->size + value.size, error)) {
        return false;
    }
    buffer_append_field(output, name, name_length, value);
    scratch_rewind(scope->scratch, taken);
    return true;
}
