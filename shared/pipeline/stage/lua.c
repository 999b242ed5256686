// `lua`, with a script that defines `process(doc, ctx)`: its text, or `{name, source}` if it came from a
// file. One that defines only listeners lets items pass.
#include "shared/lua/container.h"
#include "shared/lua/encode.h"
#include "shared/pipeline/script.h"
#include "shared/pipeline/stage/stage.h"

typedef struct {
    Stage base;
    const Surroundings *surroundings;
    Script *understudy; // for rehearsals, so that `collect` hears of each item once
    bool remembers;     // from item to item, for a listener
    Value item;
} LuaStage;

static void destroy(void *stage) {
    LuaStage *self = stage;
    script_destroy(self->base.script);
    script_destroy(self->understudy);
    g_free(self);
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
    push_borrowed(lua, self->item);
    script_push_process(lua);
    lua_pushvalue(lua, DOCUMENT);
    push_worker_context(lua, self->surroundings);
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

// The next item starts afresh, free of whatever filled the memory, unless that would lose what listeners
// are waiting for.
static void recover_from_breach(const LuaStage *self, Script *script, Error *error) {
    if (!self->remembers || script == self->understudy) {
        script_unload(script);
    } else if (script->sandbox->breach == BREACH_MEMORY) {
        script_unload(script);
        error->kind = ERROR_PERMANENT;
        error_prefix(error,
                     "the item cannot be skipped, as the script's listeners would lose their variables");
    }
}

static bool load(const LuaStage *self, Script *script, Error *error) {
    if (!script_load(script, error)) {
        return false;
    }
    // `process` may count on what that sets up.
    return script != self->understudy || !script_defines(script, "before_chunk") ||
           script_call(script, &(Call){.function = "before_chunk", .surroundings = self->surroundings},
                       error);
}

static bool push(Stage *stage, Value item, Error *error) {
    LuaStage *self = (LuaStage *)stage;
    Script *script = stage->rehearsing && self->understudy ? self->understudy : stage->script;
    Buffer *results = stage->output;
    results->size = 0;
    self->item = item;
    if (!script->sandbox && !load(self, script, error)) {
        return false;
    }
    if (!sandbox_call(script->sandbox, run_process, self, item.size, error)) {
        if (script->sandbox->breach) {
            recover_from_breach(self, script, error);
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

static bool pass_on(Stage *stage, Value item, Error *error) {
    return stage->next->push(stage->next, item, error);
}

Stage *lua_compile(Compiler *compiler, const Field *call, Error *error) {
    Script *script = script_new(call->value, ROLE_STAGE, call->name, error);
    if (!script) {
        return nullptr;
    }
    LuaStage *self = compiler_own(compiler, g_new0(LuaStage, 1), destroy);
    if (!script_defines(script, "process")) {
        self->base = (Stage){.push = pass_on, .id_fate = ID_KEPT, .edits = true, .script = script};
        return &self->base;
    }
    self->base = (Stage){.push = push, .id_fate = ID_COMPUTED, .edits = true, .script = script};
    self->surroundings = &compiler->surroundings;
    self->remembers = script_defines(script, "collect") || script_defines(script, "before_chunk") ||
                      script_defines(script, "after_chunk");
    self->understudy = script_defines(script, "collect") ? script_duplicate(script) : nullptr;
    compiler_note_input(compiler, nullptr);
    return &self->base;
}
