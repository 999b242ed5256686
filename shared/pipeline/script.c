#include "shared/pipeline/script.h"

#include "shared/base/spelling.h"
#include "shared/lua/container.h"
#include "shared/lua/dates.h"

static const char *const FUNCTIONS[] = {
    "process",      "execute",     "before_job",        "after_job", "before_step",      "after_step",
    "before_chunk", "after_chunk", "on_skip",           "on_retry",  "partition",        "collect",
    "analyze",      "begin",       "before_completion", "rollback",  "after_completion", nullptr};
constexpr int FIRST_LISTENER = 2;

// Their addresses are keys in Lua's registry.
static const char PROCESS = 0;
static const char CONTEXT = 0;

static int find_functions(lua_State *lua) {
    Script *script = lua_touserdata(lua, 1);
    lua_pushglobaltable(lua);
    for (int row = 0; FUNCTIONS[row]; row++) {
        // Raw, since a script may have made it an error to read an unknown global.
        lua_pushstring(lua, FUNCTIONS[row]);
        script->defined |= (uint32_t)(lua_rawget(lua, 2) == LUA_TFUNCTION) << row;
        lua_pop(lua, 1);
    }
    lua_pushliteral(lua, "process");
    lua_rawget(lua, 2);
    lua_rawsetp(lua, LUA_REGISTRYINDEX, &PROCESS);
    return 0;
}

bool script_load(Script *script, Error *error) {
    script->sandbox = sandbox_new(script->name, value_text(script->source), script->source.size - 5, error);
    return script->sandbox && sandbox_call(script->sandbox, find_functions, script, 0, error);
}

void script_unload(Script *script) {
    g_clear_pointer(&script->sandbox, sandbox_destroy);
}

bool script_defines(const Script *script, const char *function) {
    for (int row = 0; FUNCTIONS[row]; row++) {
        if (g_str_equal(function, FUNCTIONS[row])) {
            return (script->defined >> row) & 1;
        }
    }
    return false;
}

static bool resembles(const char *name, const char *const *wanted) {
    g_autofree char *hint = spelling_hint(name, wanted);
    return g_str_has_prefix(hint, "did you mean");
}

// Pushes a remark on the script's first function, by name, that is nearly one of `wanted`; or "".
static const char *push_misspelling(lua_State *lua, const char *const *wanted) {
    const char *first = nullptr;
    lua_pushglobaltable(lua);
    for (lua_pushnil(lua); lua_next(lua, -2); lua_pop(lua, 1)) {
        bool is_own =
            lua_type(lua, -2) == LUA_TSTRING && lua_isfunction(lua, -1) && !lua_iscfunction(lua, -1);
        const char *name = is_own ? lua_tostring(lua, -2) : nullptr;
        if (name && (!first || strcmp(name, first) < 0) && g_str_is_ascii(name) && resembles(name, wanted)) {
            first = name;
        }
    }
    return first ? lua_pushfstring(lua, "; it defines `%s`: did you mean `%s`?", first,
                                   spelling_nearest(first, wanted))
                 : lua_pushliteral(lua, "");
}

// Items must not pass untouched because of a slip in the name of `process`.
static int check_stage(lua_State *lua) {
    const Script *script = lua_touserdata(lua, 1);
    if (script_defines(script, "process")) {
        return 0;
    }
    const char *slip = push_misspelling(lua, (const char *const[]){"process", nullptr});
    bool listens = script->defined >> FIRST_LISTENER;
    if (*slip || !listens ||
        g_regex_match_simple("^\\s*local\\s+(function\\s+process\\b|process\\s*=\\s*function)",
                             value_text(script->source), G_REGEX_MULTILINE | G_REGEX_RAW, 0)) {
        script_fail(lua, "the script must define `function process(doc, ctx)`, without `local`%s",
                    *slip || listens ? slip : push_misspelling(lua, FUNCTIONS + FIRST_LISTENER));
    }
    return 0;
}

static int check_task(lua_State *lua) {
    if (!script_defines(lua_touserdata(lua, 1), "execute")) {
        script_fail(lua, "the script must define `function execute(ctx)`, without `local`%s",
                    push_misspelling(lua, (const char *const[]){"execute", nullptr}));
    }
    return 0;
}

static int check_listener(lua_State *lua) {
    const Script *script = lua_touserdata(lua, 1);
    if (script->defined >> FIRST_LISTENER) {
        return 0;
    }
    const char *slip = push_misspelling(lua, FUNCTIONS + FIRST_LISTENER);
    luaL_Buffer names;
    luaL_buffinit(lua, &names);
    for (int row = FIRST_LISTENER; !*slip && FUNCTIONS[row]; row++) {
        luaL_addstring(&names, row == FIRST_LISTENER ? ": " : ", ");
        luaL_addstring(&names, FUNCTIONS[row]);
    }
    luaL_pushresult(&names);
    script_fail(lua, "the script must define a listener, without `local`%s%s", slip, lua_tostring(lua, -1));
}

Script *script_new(Value written, Role role, const void *at, Error *error) {
    static const lua_CFunction CHECKS[] = {
        [ROLE_LISTENER] = check_listener, [ROLE_STAGE] = check_stage, [ROLE_TASK] = check_task};
    bool is_named = written.type == BSON_TYPE_DOCUMENT;
    Script script = {.name = is_named ? value_text(value_field(written, "name")) : "script",
                     .source = is_named ? value_field(written, "source") : written};
    if (!script.name || !value_text(script.source)) {
        error_set(error, ERROR_USAGE, at, "expected the text of a script");
        return nullptr;
    }
    if (!script_load(&script, error) || !sandbox_call(script.sandbox, CHECKS[role], &script, 0, error)) {
        script_unload(&script);
        error->kind = ERROR_USAGE;
        error->at = at;
        return nullptr;
    }
    return g_memdup2(&script, sizeof script);
}

Script *script_duplicate(const Script *script) {
    Script *copy = g_memdup2(script, sizeof *script);
    copy->sandbox = nullptr;
    return copy;
}

void script_destroy(Script *script) {
    if (script) {
        script_unload(script);
        g_free(script);
    }
}

static int run_call(lua_State *lua) {
    const Call *call = lua_touserdata(lua, 1);
    bool has_subject = !value_missing(call->subject);
    if (call->surroundings) {
        push_worker_context(lua, call->surroundings);
    } else {
        call->push_context(lua, call->data);
    }
    lua_getglobal(lua, call->function);
    if (has_subject) {
        push_value(lua, call->subject);
    }
    lua_pushvalue(lua, CALL_CONTEXT);
    lua_call(lua, 1 + has_subject, 1);
    if (call->conclude) {
        call->conclude(lua, call->data);
    }
    return 0;
}

bool script_call(Script *script, const Call *call, Error *error) {
    if ((script->sandbox || script_load(script, error)) &&
        sandbox_call(script->sandbox, run_call, (void *)call, call->subject.size + call->context_bytes,
                     error)) {
        return true;
    }
    if (script->sandbox && script->sandbox->breach == BREACH_MEMORY) {
        script_unload(script);
    }
    error->kind = ERROR_PERMANENT;
    return FAIL_WITHIN(error, "%s", call->function);
}

void script_push_process(lua_State *lua) {
    lua_rawgetp(lua, LUA_REGISTRYINDEX, &PROCESS);
}

static void set_text(lua_State *lua, const char *name, const char *text) {
    lua_pushstring(lua, text);
    lua_setfield(lua, -2, name);
}

static void set_document(lua_State *lua, const char *name, Value document, Access access) {
    push_constant(lua, value_missing(document) ? EMPTY_DOCUMENT : document, access);
    lua_setfield(lua, -2, name);
}

void push_common_context(lua_State *lua, const Surroundings *surroundings) {
    lua_newtable(lua);
    set_document(lua, "params", surroundings->params, ACCESS_CONSTANT);
    set_text(lua, "job_name", surroundings->job);
    set_text(lua, "instance_id", surroundings->instance);
    set_text(lua, "step_name", surroundings->step);
    push_date(lua, surroundings->now);
    lua_setfield(lua, -2, "now");
    sandbox_of(lua)->scope =
        (LogScope){.job = surroundings->job,
                   .instance = surroundings->instance,
                   .step = surroundings->step,
                   .partition = value_text(value_field(surroundings->partition, "name"))};
}

static int add_to_worker_context(lua_State *lua) {
    if (lua_type(lua, 2) == LUA_TSTRING && g_str_equal(lua_tostring(lua, 2), "exit_status")) {
        script_fail(lua, "`ctx.exit_status` cannot be set on a worker; set it in `analyze` or `after_step`");
    }
    lua_rawset(lua, 1);
    return 0;
}

void push_worker_context(lua_State *lua, const Surroundings *surroundings) {
    if (lua_rawgetp(lua, LUA_REGISTRYINDEX, &CONTEXT) != LUA_TNIL) {
        return;
    }
    lua_pop(lua, 1);
    push_common_context(lua, surroundings);
    set_document(lua, "partition", surroundings->partition, ACCESS_CONSTANT);
    set_document(lua, "job", surroundings->job_context, ACCESS_SNAPSHOT);
    set_document(lua, "step", surroundings->step_context, ACCESS_SNAPSHOT);
    lua_newtable(lua);
    lua_pushcfunction(lua, add_to_worker_context);
    lua_setfield(lua, -2, "__newindex");
    lua_setmetatable(lua, -2);
    lua_pushvalue(lua, -1);
    lua_rawsetp(lua, LUA_REGISTRYINDEX, &CONTEXT);
}
