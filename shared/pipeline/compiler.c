#include "shared/pipeline/compiler.h"

#include "shared/base/spelling.h"

typedef struct {
    void *object;
    GDestroyNotify destroy;
} Owned;

static void destroy_owned(void *element) {
    Owned *owned = element;
    owned->destroy(owned->object);
}

void compiler_release(Compiler *compiler) {
    g_clear_pointer(&compiler->owned, g_array_unref);
    g_clear_pointer(&compiler->inputs, g_hash_table_unref);
}

void *compiler_own(Compiler *compiler, void *object, GDestroyNotify destroy) {
    if (!compiler->owned) {
        compiler->owned = g_array_new(false, false, sizeof(Owned));
        g_array_set_clear_func(compiler->owned, destroy_owned);
    }
    g_array_append_vals(compiler->owned, &(Owned){object, destroy}, 1);
    return object;
}

void compiler_note_input(Compiler *compiler, const char *name) {
    if (compiler->past_group) {
        return;
    }
    // No projection can name the others.
    if (!name || !*name || *name == '$') {
        compiler->reads_whole_item = true;
        return;
    }
    if (!compiler->inputs) {
        compiler->inputs = g_hash_table_new(g_str_hash, g_str_equal);
    }
    g_hash_table_add(compiler->inputs, (char *)name);
}

uint32_t count_fields(Value container) {
    uint32_t count = 0;
    FOR_EACH_FIELD (field, container) {
        count++;
    }
    return count;
}

// Each level takes seven bytes at least, so most values are too small to need a look inside.
[[gnu::flatten]] bool nests_deeper_than(Value value, uint32_t levels) {
    if ((value.type != BSON_TYPE_DOCUMENT && value.type != BSON_TYPE_ARRAY) || value.size < 7 * levels) {
        return false;
    }
    if (levels == 0) {
        return true;
    }
    FOR_EACH_FIELD (field, value) {
        if (nests_deeper_than(field.value, levels - 1)) {
            return true;
        }
    }
    return false;
}

void refuse_unknown(const char *what, const char *name, const char *const *known, const void *at,
                    Error *error) {
    g_autofree char *hint = spelling_hint(name, known);
    error_set(error, ERROR_USAGE, at, "`%s` is not a supported %s; %s", name, what, hint);
}
