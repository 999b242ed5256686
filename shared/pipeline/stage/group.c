// Compiles `$group`. The folder group/ runs it.
#include "shared/pipeline/group/state.h"

// The server gives a key of one field the null of a plain key: `{a: "$absent"}` is `{a: null}`. With more
// fields it leaves a missing one out.
static Value null_key_of(Compiler *compiler, Value spec) {
    Field only = {};
    value_next_field(spec, &only);
    Buffer key = {};
    size_t start = buffer_open_document(&key);
    buffer_append_name(&key, BSON_TYPE_NULL, only.name, only.name_length);
    buffer_close_document(&key, start);
    return value_document(compiler_own(compiler, key.data, g_free));
}

static bool compile_key(Compiler *compiler, Grouping *grouping, Value spec, Error *error) {
    if (spec.type == BSON_TYPE_DOCUMENT && !expression_operator(spec)) {
        FOR_EACH_FIELD (field, spec) {
            if (value_is_number(field.value) || field.value.type == BSON_TYPE_BOOL) {
                return FAIL_AT(error, field.name,
                               "a key cannot include fields as `$project` does; write `%s: $%s`, or use "
                               "`$literal` for a constant",
                               field.name, field.name);
            }
        }
        grouping->empty_key = count_fields(spec) == 1 ? null_key_of(compiler, spec) : (Value){};
    }
    grouping->key = expression_compile(compiler, spec, error);
    return grouping->key != nullptr;
}

static bool read_call(const Field *field, Field *call, Error *error) {
    if (!field->name[0] || field->name[0] == '$' || strchr(field->name, '.')) {
        return FAIL_AT(
            error, field->name,
            "the field name `%s` may not be empty, start with `$` or hold a dot; a later `$set` can "
            "nest fields",
            field->name);
    }
    if (!expression_operator(field->value) || count_fields(field->value) != 1) {
        return FAIL_AT(error, field->name, "`%s` needs exactly one accumulator, such as `{$sum: $amount}`",
                       field->name);
    }
    return value_next_field(field->value, call);
}

static bool compile_argument(Compiler *compiler, Column *column, const Field *call, Error *error) {
    Value spec = call->value;
    if (column->accumulator == &ACCUMULATOR_COUNT) {
        return (spec.type == BSON_TYPE_DOCUMENT && value_empty(spec)) ||
               FAIL_AT(error, call->name, "`$count` takes no argument; write `$count: {}`");
    }
    if (spec.type == BSON_TYPE_ARRAY) {
        return FAIL_AT(error, call->name, "`%s` takes one expression here, not a list", call->name);
    }
    if (column->accumulator == &ACCUMULATOR_SUM && spec.type == BSON_TYPE_INT32 && value_integer(spec) == 1) {
        column->accumulator = &ACCUMULATOR_COUNT; // the same result from a fifth of the memory
        return true;
    }
    column->argument = expression_compile(compiler, spec, error);
    return column->argument != nullptr;
}

static bool add_column(Compiler *compiler, Layout *layout, const Field *field, Error *error) {
    Field call = {};
    if (!read_call(field, &call, error)) {
        return false;
    }
    Column *column = &layout->columns[layout->count++];
    *column = (Column){.name = field->name,
                       .name_length = field->name_length,
                       .accumulator_name = call.name,
                       .accumulator = accumulator_named(call.name, error),
                       .offset = layout->states_size};
    if (!column->accumulator || !compile_argument(compiler, column, &call, error)) {
        return false;
    }
    layout->states_size += (column->accumulator->state_size + 7) / 8 * 8;
    return true;
}

static bool compile_fields(Compiler *compiler, Grouping *grouping, const Field *call, Error *error) {
    if (compiler->past_group) {
        return FAIL_AT(error, call->name,
                       "a pipeline may group only once; write these groups to a collection, and group them "
                       "again in a second step");
    }
    if (call->value.type != BSON_TYPE_DOCUMENT) {
        return FAIL_AT(error, call->name, "expected an object with `_id` and accumulators, not %s",
                       value_type_name(call->value));
    }
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH_FIELD (field, call->value) {
        if (!g_hash_table_add(names, (char *)field.name)) {
            return FAIL_AT(error, field.name, "the field `%s` is given twice", field.name);
        }
        if (g_str_equal(field.name, "_id") ? !compile_key(compiler, grouping, field.value, error)
                                           : !add_column(compiler, &grouping->layout, &field, error)) {
            return false;
        }
    }
    return grouping->key || FAIL_AT(error, call->name, "`_id` is missing; for one group, write `_id: null`");
}

static void destroy(void *grouping) {
    grouping_clear(grouping);
    g_free(grouping);
}

Stage *group_compile(Compiler *compiler, const Field *call, Error *error) {
    Grouping *grouping = compiler_own(compiler, g_new0(Grouping, 1), destroy);
    grouping->base = (Stage){.push = grouping_fold, .id_fate = ID_KEPT, .grouping = grouping};
    grouping->layout.columns = COMPILER_NEW(compiler, Column, count_fields(call->value));
    grouping->arguments = COMPILER_NEW(compiler, Value, count_fields(call->value));
    if (!compile_fields(compiler, grouping, call, error)) {
        return nullptr;
    }
    compiler->past_group = true;
    return &grouping->base;
}
