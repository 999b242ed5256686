// `lua`, with a script that defines `process(doc, ctx)`: its text, or `{name, source}` if it came from a
// file.
#include "shared/lua/container.h"
#include "shared/lua/dates.h"
#include "shared/lua/encode.h"
#include "shared/pipeline/stage/stage.h"

typedef struct {
    Stage base;
    const Surroundings *surroundings;
    const char *name;
    Value source;
    Sandbox *sandbox;
    bool has_context;
    Value item;
} LuaStage;

// Their addresses are keys in Lua's registry.
static const char PROCESS = 0;
static const char CONTEXT = 0;

static int find_process(lua_State *lua) {
    if (lua_getglobal(lua, "process") != LUA_TFUNCTION) {
        script_fail(lua, "the script must define `function process(doc, ctx)`, without `local`");
    }
    lua_rawsetp(lua, LUA_REGISTRYINDEX, &PROCESS);
    return 0;
}

static void unload(void *stage) {
    LuaStage *self = stage;
    g_clear_pointer(&self->sandbox, sandbox_destroy);
    self->has_context = false;
}

static void destroy(void *stage) {
    unload(stage);
    g_free(stage);
}

static bool load(LuaStage *self, Error *error) {
    self->sandbox = sandbox_new(self->name, value_text(self->source), self->source.size - 5, error);
    return self->sandbox && sandbox_call(self->sandbox, find_process, nullptr, 0, error);
}

static void set_text(lua_State *lua, const char *name, const char *text) {
    lua_pushstring(lua, text);
    lua_setfield(lua, -2, name);
}

static void set_document(lua_State *lua, const char *name, Value document) {
    push_constant(lua, value_missing(document) ? EMPTY_DOCUMENT : document);
    lua_setfield(lua, -2, name);
}

static void make_context(lua_State *lua, const Surroundings *surroundings) {
    lua_newtable(lua);
    set_document(lua, "params", surroundings->params);
    set_document(lua, "partition", surroundings->partition);
    set_text(lua, "job_name", surroundings->job);
    set_text(lua, "instance_id", surroundings->instance);
    set_text(lua, "step_name", surroundings->step);
    push_date(lua, surroundings->now);
    lua_setfield(lua, -2, "now");
    lua_rawsetp(lua, LUA_REGISTRYINDEX, &CONTEXT);
    sandbox_of(lua)->scope =
        (LogScope){.job = surroundings->job,
                   .instance = surroundings->instance,
                   .step = surroundings->step,
                   .partition = value_text(value_field(surroundings->partition, "name"))};
}

static void add_result(lua_State *lua, int index, Buffer *results) {
    if (lua_isnil(lua, index)) {
        return;
    }
    Value result = encode_value(lua, index, results);
    if (result.type != BSON_TYPE_DOCUMENT) {
        script_fail(lua, "`process` must return documents or nil, not %s", value_type_name(result));
    }
}

static void add_results(lua_State *lua, int index, Buffer *results) {
    if (!is_list(lua, index)) {
        add_result(lua, index, results);
        return;
    }
    // As an array, so that a gap or a stray name is refused.
    size_t start = results->size;
    Value list = encode_value(lua, index, results);
    FOR_EACH_FIELD (element, list) {
        if (element.value.type != BSON_TYPE_DOCUMENT) {
            script_fail(lua, "`process` must return documents or nil, not a list with %s",
                        value_type_name(element.value));
        }
        memmove(results->data + start, element.value.data, element.value.size);
        start += element.value.size;
    }
    results->size = start;
}

// Leaves the results end to end in the stage's output.
static int run_process(lua_State *lua) {
    constexpr int DOCUMENT = 2;
    LuaStage *self = lua_touserdata(lua, 1);
    if (!self->has_context) {
        make_context(lua, self->surroundings);
        self->has_context = true;
    }
    push_borrowed(lua, self->item);
    lua_rawgetp(lua, LUA_REGISTRYINDEX, &PROCESS);
    lua_pushvalue(lua, DOCUMENT);
    lua_rawgetp(lua, LUA_REGISTRYINDEX, &CONTEXT);
    lua_call(lua, 2, LUA_MULTRET);
    luaL_checkstack(lua, LUA_MINSTACK, nullptr);
    for (int index = DOCUMENT + 1, last = lua_gettop(lua); index <= last; index++) {
        if (self->surroundings->keeps_fields && !lua_isnil(lua, index) &&
            (index > DOCUMENT + 1 || !lua_rawequal(lua, index, DOCUMENT))) {
            script_fail(lua,
                        "with mode update, `process` must return the document that it was given, or nil; "
                        "remove a field by setting it to nil");
        }
        add_results(lua, index, self->base.output);
    }
    return 0;
}

static bool push(Stage *stage, Value item, Error *error) {
    LuaStage *self = (LuaStage *)stage;
    Buffer *results = stage->output;
    results->size = 0;
    self->item = item;
    if (!self->sandbox && !load(self, error)) {
        return false;
    }
    if (!sandbox_call(self->sandbox, run_process, self, item.size, error)) {
        // The next item starts afresh, free of whatever filled the memory.
        if (self->sandbox->breach) {
            unload(self);
        }
        return false;
    }
    for (size_t offset = 0; offset < results->size; offset += read_uint32(results->data + offset)) {
        if (!stage->next->push(stage->next, value_document(results->data + offset), error)) {
            return false;
        }
    }
    return true;
}

Stage *lua_compile(Compiler *compiler, const Field *call, Error *error) {
    LuaStage *self = compiler_own(compiler, g_new(LuaStage, 1), destroy);
    bool is_named = call->value.type == BSON_TYPE_DOCUMENT;
    *self = (LuaStage){.base = {.push = push, .id_fate = ID_COMPUTED, .edits = true},
                       .surroundings = &compiler->surroundings,
                       .name = is_named ? value_text(value_field(call->value, "name")) : "script",
                       .source = is_named ? value_field(call->value, "source") : call->value};
    if (!self->name || !value_text(self->source)) {
        error_set(error, ERROR_USAGE, call->name, "expected the text of a script");
        return nullptr;
    }
    if (!load(self, error)) {
        error->kind = ERROR_USAGE;
        error->at = call->name;
        return nullptr;
    }
    compiler_note_input(compiler, nullptr);
    return &self->base;
}
