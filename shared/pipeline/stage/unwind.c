// `$unwind`: a result for each element of an array, with the element in the array's place.
#include "shared/pipeline/expression/result.h"
#include "shared/pipeline/objects/objects.h"
#include "shared/pipeline/path.h"
#include "shared/pipeline/stage/stage.h"
#include "shared/value/number.h"

typedef struct {
    Stage base;
    const char *const *path;
    const char *const *index_path; // nullptr if there is none
    bool preserves;
} Unwind;

// Pushes the item with `element` at the path, unless that is nullptr. Later stages' scratch is given back.
static bool push_part(Unwind *unwind, Value item, const Value *element, Value index, Error *error) {
    Stage *self = &unwind->base;
    uint32_t taken = self->scratch->taken;
    self->output->size = 0;
    if (element) {
        Buffer *output = unwind->index_path ? scratch_take(self->scratch, error) : self->output;
        if (!output) {
            return false;
        }
        item = object_write_with(output, item, unwind->path, *element);
    }
    if (unwind->index_path) {
        item = object_write_with(self->output, item, unwind->index_path, index);
        scratch_rewind(self->scratch, taken);
    }
    bool pushed = self->next->push(self->next, item, error);
    scratch_rewind(self->scratch, taken);
    return pushed;
}

static bool path_starts_with(const char *const *path, const char *const *start) {
    for (; *path && *start && g_str_equal(*path, *start); path++) {
        start++;
    }
    return !*start;
}

static bool push(Stage *self, Value item, Error *error) {
    Unwind *unwind = (Unwind *)self;
    Value found = item;
    for (const char *const *part = unwind->path; *part; part++) {
        found = found.type == BSON_TYPE_DOCUMENT ? value_field(found, *part) : (Value){};
    }
    if (found.type != BSON_TYPE_ARRAY) {
        return (argument_is_null(found) && !unwind->preserves) ||
               push_part(unwind, item, nullptr, null_value(), error);
    }
    if (value_empty(found)) {
        // The empty array is removed, unless the index takes its place.
        bool replaced = unwind->index_path && path_starts_with(unwind->index_path, unwind->path);
        return !unwind->preserves ||
               push_part(unwind, item, replaced ? nullptr : &(Value){}, null_value(), error);
    }
    int64_t count = 0;
    FOR_EACH_FIELD (element, found) {
        Number index = number_of_long(count++);
        if (!push_part(unwind, item, &element.value, number_value(&index), error)) {
            return false;
        }
    }
    return true;
}

static bool read_path(Compiler *compiler, Unwind *unwind, Value spec, Error *error) {
    const char *text = path_text(spec, error);
    if (!text) {
        return false;
    }
    if (text[0] != '$') {
        return FAIL_AT(error, spec.data, "the path must start with `$`, as in `$%s`", text);
    }
    unwind->path = path_split(compiler, text + 1, spec.data, error);
    if (!unwind->path) {
        return false;
    }
    compiler_note_input(compiler, unwind->path[0]);
    return true;
}

static bool read_index_path(Compiler *compiler, Unwind *unwind, Value spec, Error *error) {
    const char *text = path_text(spec, error);
    if (text && text[0] == '$') {
        return FAIL_AT(error, spec.data,
                       "`includeArrayIndex` names a new field, so leave out the `$` of `%s`", text);
    }
    unwind->index_path = text ? path_split(compiler, text, spec.data, error) : nullptr;
    return unwind->index_path != nullptr;
}

static bool read_options(Compiler *compiler, Unwind *unwind, const Field *call, Error *error) {
    const NamedArgument arguments[] = {{"path", .required = true},
                                       {.name = "includeArrayIndex"},
                                       {.name = "preserveNullAndEmptyArrays"},
                                       {}};
    if (!arguments_named(compiler, &(Call){.name = call->name, .spec = call->value}, arguments, error)) {
        return false;
    }
    Value preserves = value_field(call->value, "preserveNullAndEmptyArrays");
    if (!value_missing(preserves) && preserves.type != BSON_TYPE_BOOL) {
        return FAIL_AT(error, preserves.data, "`preserveNullAndEmptyArrays` must be true or false, not %s",
                       value_type_name(preserves));
    }
    unwind->preserves = value_integer(preserves) != 0;
    Value index = value_field(call->value, "includeArrayIndex");
    return read_path(compiler, unwind, value_field(call->value, "path"), error) &&
           (value_missing(index) || read_index_path(compiler, unwind, index, error));
}

Stage *unwind_compile(Compiler *compiler, const Field *call, Error *error) {
    Unwind *unwind = COMPILER_NEW(compiler, Unwind, 1);
    unwind->base = (Stage){.push = push, .id_fate = ID_COMPUTED};
    bool compiled = call->value.type == BSON_TYPE_DOCUMENT ? read_options(compiler, unwind, call, error)
                                                           : read_path(compiler, unwind, call->value, error);
    return compiled ? &unwind->base : nullptr;
}
