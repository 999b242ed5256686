// A user's Lua script, which takes part by defining global functions with known names. One thread uses it at
// a time.
#pragma once

#include "shared/lua/sandbox.h"
#include "shared/pipeline/surroundings.h"

// What a script must define.
typedef enum {
    ROLE_LISTENER, // a listener
    ROLE_STAGE,    // `process`, or a listener
    ROLE_TASK,     // `execute`
} Role;

typedef struct Script {
    const char *name;
    Value source;
    uint32_t defined; // a bit for each known function
    Sandbox *sandbox; // nullptr while it is not loaded
} Script;

// `written` is the script's text or `{name, source}`, and outlives the result. It runs the top level. A
// failure is ERROR_USAGE, and lies at `at`.
Script *script_new(Value written, Role role, const void *at, Error *error);
void script_destroy(Script *script);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Script, script_destroy)

// The same script, with variables of its own.
Script *script_duplicate(const Script *script);

bool script_defines(const Script *script, const char *function);

// For a script that is not loaded. It fails as sandbox_new does.
bool script_load(Script *script, Error *error);

// Forgets its variables. The next call runs the top level again.
void script_unload(Script *script);

// Where things are on the stack during a Call.
enum {
    CALL_CONTEXT = 2,
    CALL_RESULT,
};

typedef struct {
    const char *function;
    Value subject;                                    // the first argument, unless it is missing
    size_t context_bytes;                             // by which the limits grow
    const Surroundings *surroundings;                 // on a worker, whose `ctx` is then used
    void (*push_context)(lua_State *lua, void *data); // else
    void (*conclude)(lua_State *lua, void *data);     // may be nullptr, and may raise an error
    void *data;
} Call;

// Calls a function that the script defines. A failure is ERROR_PERMANENT, and starts with its name.
bool script_call(Script *script, const Call *call, Error *error);

// For the path of each item, which has no time to look up a name.
void script_push_process(lua_State *lua);

// Pushes a new `ctx` with what it has on every node, and sets the scope of `print`. The texts and `params`
// outlive the state.
void push_common_context(lua_State *lua, const Surroundings *surroundings);

// Pushes the `ctx` that all calls on a worker share. `surroundings` outlives the state.
void push_worker_context(lua_State *lua, const Surroundings *surroundings);
