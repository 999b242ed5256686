// `$map`, `$filter` and `$reduce`. Each gives back an element's scratch before it takes the next.
#include "shared/pipeline/arrays/arrays.h"
#include "shared/pipeline/arrays/builder.h"
#include "shared/pipeline/expression/result.h"
#include "shared/pipeline/expression/variable.h"
#include "shared/pipeline/logic/truth.h"

// The server's limit. Without one, comparing the value could exhaust the stack.
constexpr uint32_t MAX_REDUCED_NESTING = 2 * MAX_NESTING;

typedef struct Loop Loop;
typedef bool Run(const Loop *loop, Value array, const Scope *scope, Value *result, Error *error);

struct Loop {
    Expression base;
    const char *name;
    Run *run;
    const Expression *input;
    const Expression *body;
    Binding *element;
    const Expression *limit;   // of `$filter`, or nullptr
    const Expression *initial; // of `$reduce`
    Binding *carried;          // its `$$value`
};

static bool evaluate(const Expression *self, const Scope *scope, Value *result, Error *error) {
    const Loop *loop = (const Loop *)self;
    Value array;
    if (!loop->input->evaluate(loop->input, scope, &array, error)) {
        return false;
    }
    if (argument_is_null(array)) {
        return result_null(result);
    }
    loop->element->runs++;
    return expect_type(loop->name, array, BSON_TYPE_ARRAY, error) &&
           loop->run(loop, array, scope, result, error);
}

static bool evaluate_body(const Loop *loop, Value element, const Scope *scope, Value *result, Error *error) {
    loop->element->value = element;
    return loop->body->evaluate(loop->body, scope, result, error);
}

static bool map(const Loop *loop, Value array, const Scope *scope, Value *result, Error *error) {
    ArrayBuilder builder;
    if (!builder_open(&builder, scope->scratch, error)) {
        return false;
    }
    FOR_EACH_FIELD (element, array) {
        Value value;
        if (!evaluate_body(loop, element.value, scope, &value, error) ||
            !builder_add(&builder, value, error)) {
            return false;
        }
        builder_rewind(&builder);
    }
    return builder_close(&builder, result);
}

static bool read_limit(const Loop *loop, const Scope *scope, int64_t *limit, Error *error) {
    Value value;
    return loop->limit->evaluate(loop->limit, scope, &value, error) &&
           (argument_is_null(value) || expect_int(loop->name, "`limit`", value, 1, limit, error));
}

static bool filter(const Loop *loop, Value array, const Scope *scope, Value *result, Error *error) {
    int64_t limit = INT64_MAX;
    ArrayBuilder builder;
    if ((loop->limit && !value_empty(array) && !read_limit(loop, scope, &limit, error)) ||
        !builder_open(&builder, scope->scratch, error)) {
        return false;
    }
    for (Field element = {}; builder.count < limit && value_next_field(array, &element);) {
        Value verdict;
        if (!evaluate_body(loop, element.value, scope, &verdict, error) ||
            (value_is_true(verdict) && !builder_add(&builder, element.value, error))) {
            return false;
        }
        builder_rewind(&builder);
    }
    return builder_close(&builder, result);
}

// The next value may lie within the last, so two buffers take turns.
static bool reduce(const Loop *loop, Value array, const Scope *scope, Value *result, Error *error) {
    Buffer *spare = scratch_take(scope->scratch, error);
    Buffer *holder = spare ? scratch_take(scope->scratch, error) : nullptr;
    uint32_t taken = scope->scratch->taken;
    Value *carried = &loop->carried->value;
    if (!holder || !loop->initial->evaluate(loop->initial, scope, carried, error)) {
        return false;
    }
    bool held = false;
    FOR_EACH_FIELD (element, array) {
        Value next;
        if (!evaluate_body(loop, element.value, scope, &next, error)) {
            return false;
        }
        if (!held || next.data != carried->data || next.size != carried->size || next.type != carried->type) {
            if (nests_deeper_than(next, MAX_REDUCED_NESTING)) {
                return FAIL(error, ERROR_ITEM, "%s: the value nests more than %u levels deep", loop->name,
                            MAX_REDUCED_NESTING);
            }
            *carried = buffer_hold(spare, next);
            Buffer *filled = spare;
            spare = holder;
            spare->size = 0;
            holder = filled;
            held = true;
        }
        scratch_rewind(scope->scratch, taken);
    }
    *result = *carried;
    return true;
}

static Loop *loop_new(Compiler *compiler, const Call *call, Run *run) {
    Loop *loop = COMPILER_NEW(compiler, Loop, 1);
    *loop = (Loop){.base = {evaluate}, .name = call->name, .run = run};
    return loop;
}

static bool define_variables(Compiler *compiler, Loop *loop, Value as, Error *error) {
    const char *name = value_missing(as) ? "this" : argument_word(as, error);
    if (!name) {
        error->kind = ERROR_USAGE;
        error->at = as.data;
        return FAIL_WITHIN(error, "%s: `as`", loop->name);
    }
    loop->element = variable_define(compiler, name, as.data, error);
    if (!loop->element) {
        return false;
    }
    loop->element->is_element = true;
    loop->carried = loop->initial ? variable_define(compiler, "value", nullptr, error) : nullptr;
    return true;
}

// The first of `arguments` is the body, which alone sees the variables.
static const Expression *loop_compile(Compiler *compiler, const Call *call, Loop *loop,
                                      const NamedArgument *arguments, Error *error) {
    Binding *outer = compiler->bindings;
    if (arguments_named(compiler, call, arguments, error) &&
        define_variables(compiler, loop, value_field(call->spec, "as"), error)) {
        loop->body = expression_compile(compiler, value_field(call->spec, arguments[0].name), error);
    }
    compiler->bindings = outer;
    return loop->body ? &loop->base : nullptr;
}

const Expression *map_compile(Compiler *compiler, const Call *call, Error *error) {
    Loop *loop = loop_new(compiler, call, map);
    const NamedArgument arguments[] = {
        {"in", .required = true},
        {"input", .required = true, .expression = &loop->input},
        {.name = "as"},
        {},
    };
    return loop_compile(compiler, call, loop, arguments, error);
}

const Expression *filter_compile(Compiler *compiler, const Call *call, Error *error) {
    Loop *loop = loop_new(compiler, call, filter);
    const NamedArgument arguments[] = {
        {"cond", .required = true},
        {"input", .required = true, .expression = &loop->input},
        {.name = "as"},
        {"limit", .expression = &loop->limit},
        {},
    };
    return loop_compile(compiler, call, loop, arguments, error);
}

const Expression *reduce_compile(Compiler *compiler, const Call *call, Error *error) {
    Loop *loop = loop_new(compiler, call, reduce);
    const NamedArgument arguments[] = {
        {"in", .required = true},
        {"input", .required = true, .expression = &loop->input},
        {"initialValue", .required = true, .expression = &loop->initial},
        {},
    };
    return loop_compile(compiler, call, loop, arguments, error);
}
