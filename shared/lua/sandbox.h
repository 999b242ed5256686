// A Lua state that reaches nothing outside itself, with limits on each call that a script cannot catch.
// One thread uses it at a time.
#pragma once

#include <lauxlib.h>

#include "shared/base/error.h"
#include "shared/node/log.h"
#include "shared/value/buffer.h"

typedef enum {
    BREACH_NONE,
    BREACH_STEPS,
    BREACH_TIME,
    BREACH_MEMORY,
} Breach;

typedef struct {
    lua_State *lua;
    char name[LUA_IDSIZE]; // the script's, in messages
    LogScope scope;        // of what it prints; without a job it prints nothing
    uint64_t call;         // counts the calls, from 1
    Breach breach;         // of the last call
    Buffer workspace;      // for one library function at a time

    // The rest is the sandbox's own.
    int64_t steps;
    int64_t step_limit;
    int64_t next_inspection;
    int64_t inspected_at; // by clock_ms
    int64_t cpu_deadline; // 0 until the call has read the CPU's clock
    size_t bytes;
    size_t byte_limit;
    size_t bytes_when_collected;
    size_t refused_bytes; // of an allocation that Lua may try again after collecting
    int line;             // the last that was seen running
} Sandbox;

// Compiles the script and runs its top level. A failure is ERROR_ITEM, and starts with the name and the line.
Sandbox *sandbox_new(const char *name, const char *source, size_t length, Error *error);
void sandbox_destroy(Sandbox *sandbox);

// Runs `body`, whose one argument is `context` as a light userdata, within limits that grow with
// `input_bytes`. It fails as sandbox_new does. After a breach, the script's variables may be half changed.
bool sandbox_call(Sandbox *sandbox, lua_CFunction body, void *context, size_t input_bytes, Error *error);

static inline Sandbox *sandbox_of(lua_State *lua) {
    return *(Sandbox **)lua_getextraspace(lua);
}

// Raises an error if the call is past a limit.
void sandbox_inspect(lua_State *lua);

// Counts work that is done in C, where Lua's hook does not fire. A step is about one instruction of Lua's.
static inline void sandbox_spend(lua_State *lua, uint64_t steps) {
    Sandbox *sandbox = sandbox_of(lua);
    sandbox->steps += (int64_t)MIN(steps, UINT32_MAX);
    if (sandbox->steps >= sandbox->next_inspection) {
        sandbox_inspect(lua);
    }
}

// Like luaL_error, with lua_pushfstring's formats, but the compiler knows that it does not return.
[[noreturn]] void script_fail(lua_State *lua, const char *format, ...);
