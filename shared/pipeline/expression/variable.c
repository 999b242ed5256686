#include "shared/pipeline/expression/variable.h"

// The server takes any character beyond ASCII for a letter.
static bool is_valid_name(const char *name) {
    for (const char *next = name; *next; next++) {
        bool allowed = next == name ? g_ascii_islower(*next) : g_ascii_isalnum(*next) || *next == '_';
        if (!allowed && (uint8_t)*next < 0x80) {
            return false;
        }
    }
    return *name != '\0';
}

Binding *variable_define(Compiler *compiler, const char *name, const void *at, Error *error) {
    if (!is_valid_name(name) && !g_str_equal(name, "CURRENT")) {
        error_set(
            error, ERROR_USAGE, at,
            "`%s` cannot name a variable; start with a lowercase letter, and go on with letters, digits "
            "and `_`",
            name);
        return nullptr;
    }
    Binding *binding = COMPILER_NEW(compiler, Binding, 1);
    *binding = (Binding){.name = name, .outer = compiler->bindings};
    compiler->bindings = binding;
    return binding;
}

const Binding *variable_find(const Compiler *compiler, const char *name) {
    const Binding *binding = compiler->bindings;
    while (binding && !g_str_equal(binding->name, name)) {
        binding = binding->outer;
    }
    return binding;
}

void variable_refuse(const Compiler *compiler, const char *name, const void *at, Error *error) {
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "$$ROOT", "$$CURRENT", "$$REMOVE", "$$NOW", nullptr);
    for (const Binding *binding = compiler->bindings; binding; binding = binding->outer) {
        g_autofree char *defined = g_strconcat("$$", binding->name, nullptr);
        g_strv_builder_add(builder, defined);
    }
    g_auto(GStrv) known = g_strv_builder_end(builder);
    g_autofree char *variable = g_strconcat("$$", name, nullptr);
    refuse_unknown("variable", variable, (const char *const *)known, at, error);
}
