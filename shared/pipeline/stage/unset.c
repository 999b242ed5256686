// `$unset`, with one path or a list of them.
#include "shared/pipeline/path.h"
#include "shared/pipeline/stage/reshape.h"

static bool drop_path(Compiler *compiler, Rule *root, Value spec, Error *error) {
    const char *path = path_text(spec, error);
    return path && rule_add(compiler, root, path, RULE_DROP, spec.data, error);
}

static bool drop_paths(Compiler *compiler, Rule *root, const Field *call, Error *error) {
    if (call->value.type == BSON_TYPE_UTF8) {
        return drop_path(compiler, root, call->value, error);
    }
    if (call->value.type != BSON_TYPE_ARRAY || value_empty(call->value)) {
        return FAIL_AT(error, call->name, "expected a path, or a list of at least one");
    }
    FOR_EACH_FIELD (element, call->value) {
        if (!drop_path(compiler, root, element.value, error)) {
            return false;
        }
    }
    return true;
}

Stage *unset_compile(Compiler *compiler, const Field *call, Error *error) {
    Rule *root = rule_new_root(compiler);
    return drop_paths(compiler, root, call, error) ? reshape_new(compiler, root, OTHERS_KEPT) : nullptr;
}
