// `$getField`, `$setField` and `$unsetField`, for which a name is never a path.
#include "shared/pipeline/arrays/arrays.h"
#include "shared/pipeline/expression/result.h"
#include "shared/pipeline/objects/objects.h"

typedef struct {
    Expression base;
    const char *name;
    const Expression *field;
    const Expression *input;
    const Expression *value; // of `$setField`
    const char **path;       // to the field that it or `$unsetField` changes
} Access;

Value object_write_with(Buffer *output, Value document, const char *const *parts, Value value) {
    size_t start = buffer_open_document(output);
    bool has_fields = document.type == BSON_TYPE_DOCUMENT;
    Value old = has_fields ? value_field(document, parts[0]) : (Value){};
    size_t name_length = strlen(parts[0]);
    if (has_fields) {
        const uint8_t *cut =
            value_missing(old) ? document.data + document.size - 1 : old.data - name_length - 2;
        buffer_append(output, document.data + 4, (size_t)(cut - document.data - 4));
    }
    if (parts[1]) {
        buffer_append_name(output, BSON_TYPE_DOCUMENT, parts[0], name_length);
        object_write_with(output, old, parts + 1, value);
    } else {
        buffer_append_field(output, parts[0], name_length, value);
    }
    if (!value_missing(old)) {
        const uint8_t *rest = old.data + old.size;
        buffer_append(output, rest, (size_t)(document.data + document.size - 1 - rest));
    }
    return buffer_close_document(output, start);
}

static bool get(const Expression *self, const Scope *scope, Value *result, Error *error) {
    const Access *access = (const Access *)self;
    Value field;
    Value input;
    if (!access->field->evaluate(access->field, scope, &field, error) ||
        !expect_type(access->name, field, BSON_TYPE_UTF8, error) ||
        !access->input->evaluate(access->input, scope, &input, error)) {
        return false;
    }
    if (argument_is_null(input) && !value_missing(input)) {
        return result_null(result);
    }
    const char *name = value_text(field);
    bool may_exist = input.type == BSON_TYPE_DOCUMENT && strlen(name) == field.size - 5;
    *result = may_exist ? value_field(input, name) : (Value){};
    return true;
}

const Expression *get_field_compile(Compiler *compiler, const Call *call, Error *error) {
    Access *access = COMPILER_NEW(compiler, Access, 1);
    *access = (Access){.base = {get}, .name = call->name};
    if (call->spec.type != BSON_TYPE_DOCUMENT || expression_operator(call->spec)) {
        access->input = current_compile(compiler);
        access->field = expression_compile(compiler, call->spec, error);
        return access->field ? &access->base : nullptr;
    }
    const NamedArgument arguments[] = {
        {"field", .required = true, .expression = &access->field},
        {"input", .required = true, .expression = &access->input},
        {},
    };
    return arguments_named(compiler, call, arguments, error) ? &access->base : nullptr;
}

static bool set(const Expression *self, const Scope *scope, Value *result, Error *error) {
    const Access *access = (const Access *)self;
    Buffer *output = scratch_take(scope->scratch, error);
    uint32_t taken = scope->scratch->taken;
    Value input;
    if (!output || !access->input->evaluate(access->input, scope, &input, error)) {
        return false;
    }
    if (argument_is_null(input)) {
        return result_null(result);
    }
    Value value = {};
    if (!expect_type(access->name, input, BSON_TYPE_DOCUMENT, error) ||
        (access->value && !access->value->evaluate(access->value, scope, &value, error))) {
        return false;
    }
    *result = object_write_with(output, input, access->path, value);
    scratch_rewind(scope->scratch, taken);
    return scratch_admits(result->size, error);
}

const Expression *set_field_compile(Compiler *compiler, const Call *call, Error *error) {
    Access *access = COMPILER_NEW(compiler, Access, 1);
    *access = (Access){.base = {set}, .name = call->name};
    const NamedArgument arguments[] = {
        {"field", .required = true, .expression = &access->field},
        {"input", .required = true, .expression = &access->input},
        {call->variant ? "value" : nullptr, .required = true, .expression = &access->value},
        {},
    };
    if (!arguments_named(compiler, call, arguments, error)) {
        return nullptr;
    }
    access->path = COMPILER_NEW(compiler, const char *, 2);
    Value field;
    access->path[0] = expression_constant(access->field, &field) ? argument_word(field, error) : nullptr;
    if (!access->path[0]) {
        error_set(
            error, ERROR_USAGE, value_field(call->spec, "field").data,
            "%s: `field` must be a constant string with no NUL; put one that starts with `$` in `$literal`",
            call->name);
        return nullptr;
    }
    return &access->base;
}
