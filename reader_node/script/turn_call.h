// A call of a script's function on the reader, whose `ctx` shows a turn and may change it.
#pragma once

#include "reader_node/flow/turn.h"
#include "shared/pipeline/script.h"

typedef struct {
    const char *function;
    Value subject;   // may be missing
    Value partition; // may be missing

    // Either may be nullptr. They find things on the stack as a Call does, and may raise an error.
    void (*extend_context)(lua_State *lua, void *data);
    void (*conclude)(lua_State *lua, void *data);
    void *data;
} TurnCall;

// A call that fails leaves the turn as it was.
bool turn_call(Turn *turn, Script *script, const TurnCall *call, Error *error);

// Pushes the encoded bytes of a field of `ctx`, which must be a document.
Value push_context_field(lua_State *lua, const char *name);
