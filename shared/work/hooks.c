#include "shared/work/hooks.h"

#include "shared/lua/encode.h"
#include "shared/pipeline/script.h"

// It is stored with the chunk's receipt.
constexpr uint32_t MAX_COLLECTED_BYTES = 64 << 10;

struct Hooks {
    const Surroundings *surroundings;
    GPtrArray *listeners; // the scripts that are not the pipeline's
    GPtrArray *scripts;   // those, and then the pipeline's
};

static bool works_on_chunks(const Script *script) {
    static const char *const FUNCTIONS[] = {"before_chunk", "after_chunk", "collect", "on_skip", "on_retry"};
    for (size_t row = 0; row < G_N_ELEMENTS(FUNCTIONS); row++) {
        if (script_defines(script, FUNCTIONS[row])) {
            return true;
        }
    }
    return false;
}

Hooks *hooks_new(Value listeners, Pipeline *pipeline, Error *error) {
    Hooks *hooks = g_new(Hooks, 1);
    *hooks = (Hooks){.surroundings = pipeline_surroundings(pipeline),
                     .listeners = g_ptr_array_new_with_free_func((GDestroyNotify)script_destroy),
                     .scripts = g_ptr_array_new()};
    FOR_EACH_FIELD (element, listeners) {
        g_autoptr(Script) script = script_new(element.value, ROLE_LISTENER, nullptr, error);
        if (!script) {
            error->kind = ERROR_PERMANENT;
            hooks_destroy(hooks);
            return nullptr;
        }
        if (works_on_chunks(script)) {
            g_ptr_array_add(hooks->scripts, script);
            g_ptr_array_add(hooks->listeners, g_steal_pointer(&script));
        }
    }
    pipeline_list_scripts(pipeline, hooks->scripts);
    return hooks;
}

void hooks_destroy(Hooks *hooks) {
    if (hooks) {
        g_ptr_array_unref(hooks->scripts);
        g_ptr_array_unref(hooks->listeners);
        g_free(hooks);
    }
}

static bool is_wanted(const Hooks *hooks, const char *function) {
    for (guint index = 0; index < hooks->scripts->len; index++) {
        if (script_defines(hooks->scripts->pdata[index], function)) {
            return true;
        }
    }
    return false;
}

static bool call_each(const Hooks *hooks, Call call, Error *error) {
    call.surroundings = hooks->surroundings;
    for (guint index = 0; index < hooks->scripts->len; index++) {
        Script *script = hooks->scripts->pdata[index];
        if (script_defines(script, call.function) && !script_call(script, &call, error)) {
            return false;
        }
    }
    return true;
}

bool hooks_before_chunk(Hooks *hooks, Error *error) {
    for (guint index = 0; index < hooks->scripts->len; index++) {
        if (script_defines(hooks->scripts->pdata[index], "collect")) {
            script_unload(hooks->scripts->pdata[index]);
        }
    }
    return call_each(hooks, (Call){.function = "before_chunk"}, error);
}

bool hooks_after_chunk(Hooks *hooks, const Counts *counts, Error *error) {
    if (!is_wanted(hooks, "after_chunk")) {
        return true;
    }
    g_autoptr(bson_t) subject = counts_to_bson(counts);
    return call_each(hooks, (Call){.function = "after_chunk", .subject = value_of_bson(subject)}, error);
}

static void take_collected(lua_State *lua, void *collected) {
    if (lua_isnil(lua, CALL_RESULT)) {
        return;
    }
    Value value = push_encoded(lua, CALL_RESULT);
    if (value.size > MAX_COLLECTED_BYTES) {
        script_fail(lua, "the result has %d bytes, and may have %d KiB; collect totals rather than items",
                    (int)value.size, (int)(MAX_COLLECTED_BYTES >> 10));
    }
    char key[16];
    g_snprintf(key, sizeof key, "%u", bson_count_keys(collected));
    value_append_to(collected, key, value);
}

bool hooks_collect(Hooks *hooks, bson_t *collected, Error *error) {
    return call_each(hooks, (Call){.function = "collect", .conclude = take_collected, .data = collected},
                     error);
}

bool hooks_on_skip(Hooks *hooks, Value item, const char *phase, const char *reason, Error *error) {
    if (!is_wanted(hooks, "on_skip")) {
        return true;
    }
    g_autoptr(bson_t) skip = BCON_NEW("phase", BCON_UTF8(phase), "error", BCON_UTF8(reason));
    if (!value_missing(item)) {
        value_append_to(skip, "item", item);
    }
    return call_each(hooks, (Call){.function = "on_skip", .subject = value_of_bson(skip)}, error);
}

bool hooks_on_retry(Hooks *hooks, const char *reason, int64_t attempt, Error *error) {
    g_autoptr(bson_t) retry = BCON_NEW("error", BCON_UTF8(reason), "attempt", BCON_INT64(attempt));
    return call_each(hooks, (Call){.function = "on_retry", .subject = value_of_bson(retry)}, error);
}
