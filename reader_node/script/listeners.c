#include "reader_node/script/listeners.h"

#include "reader_node/script/turn_call.h"
#include "shared/lua/encode.h"

struct Listeners {
    Turn *turn;
    GPtrArray *scripts;
    Script *task; // among them, or nullptr
};

static bool add(Listeners *listeners, Value written, Role role, const void *at, Error *error) {
    Script *script = script_new(written, role, at, error);
    if (script) {
        g_ptr_array_add(listeners->scripts, script);
        listeners->task = role == ROLE_TASK ? script : listeners->task;
    }
    return script;
}

// `holder` is a stage or a task, of any kind.
static bool add_own(Listeners *listeners, Value holder, Role role, Error *error) {
    FOR_EACH_FIELD (field, holder) {
        if (g_str_equal(field.name, "lua") && !add(listeners, field.value, role, field.name, error)) {
            return false;
        }
    }
    return true;
}

static bool add_all(Listeners *listeners, Value scripts, Value own, Error *error) {
    FOR_EACH_FIELD (element, scripts) {
        if (!add(listeners, element.value, ROLE_LISTENER, element.value.data, error)) {
            return false;
        }
    }
    if (own.type == BSON_TYPE_DOCUMENT) {
        return add_own(listeners, own, ROLE_TASK, error);
    }
    FOR_EACH_FIELD (stage, own) {
        if (!add_own(listeners, stage.value, ROLE_STAGE, error)) {
            return false;
        }
    }
    return true;
}

Listeners *listeners_new(Turn *turn, Value scripts, Value own, Error *error) {
    Listeners *listeners = g_new(Listeners, 1);
    *listeners =
        (Listeners){.turn = turn, .scripts = g_ptr_array_new_with_free_func((GDestroyNotify)script_destroy)};
    if (!add_all(listeners, scripts, own, error)) {
        listeners_destroy(listeners);
        return nullptr;
    }
    return listeners;
}

void listeners_destroy(Listeners *listeners) {
    if (listeners) {
        g_ptr_array_unref(listeners->scripts);
        g_free(listeners);
    }
}

Script *listeners_task(const Listeners *listeners) {
    return listeners->task;
}

// The first script from `*index` on that defines the function, or nullptr. It moves past it.
static Script *next_with(const Listeners *listeners, const char *function, guint *index) {
    while (*index < listeners->scripts->len) {
        Script *script = listeners->scripts->pdata[(*index)++];
        if (script_defines(script, function)) {
            return script;
        }
    }
    return nullptr;
}

bool listeners_define(const Listeners *listeners, const char *function) {
    return next_with(listeners, function, &(guint){});
}

bool listeners_call(Listeners *listeners, const char *function, Value subject, Value partition,
                    Error *error) {
    TurnCall call = {.function = function, .subject = subject, .partition = partition};
    guint index = 0;
    for (Script *script; (script = next_with(listeners, function, &index));) {
        if (!turn_call(listeners->turn, script, &call, error)) {
            return false;
        }
    }
    return true;
}

static void take_partitions(lua_State *lua, void *partitions) {
    if (!is_list(lua, CALL_RESULT)) {
        script_fail(lua,
                    "it must return a list of tables, such as {{region = \"north\"}, {region = \"south\"}}");
    }
    Value list = push_encoded(lua, CALL_RESULT);
    FOR_EACH_FIELD (element, list) {
        if (element.value.type != BSON_TYPE_DOCUMENT) {
            script_fail(lua, "each partition must be a table with named fields, not %s",
                        value_type_name(element.value));
        }
    }
    buffer_hold(partitions, list);
}

bson_t *listeners_partition(Listeners *listeners, Error *error) {
    guint index = 0;
    Script *script = next_with(listeners, "partition", &index);
    const Script *rival = next_with(listeners, "partition", &index);
    if (!script) {
        error_set(error, ERROR_USAGE, nullptr,
                  "`by: custom` needs a script that defines `function partition(ctx)`");
        return nullptr;
    }
    if (rival) {
        error_set(error, ERROR_USAGE, nullptr, "both %s and %s define `partition`; keep one", script->name,
                  rival->name);
        return nullptr;
    }
    g_auto(Buffer) partitions = {};
    TurnCall call = {.function = "partition", .conclude = take_partitions, .data = &partitions};
    return turn_call(listeners->turn, script, &call, error) ? value_to_bson(value_document(partitions.data))
                                                            : nullptr;
}

bool listeners_check(Value scripts, Value own, bool *partitions, Error *error) {
    Listeners *listeners = listeners_new(nullptr, scripts, own, error);
    if (!listeners) {
        return false;
    }
    *partitions = listeners_define(listeners, "partition");
    listeners_destroy(listeners);
    return true;
}
