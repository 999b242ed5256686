// Lua's string patterns. The library's own matcher can backtrack for hours without a hook; this one counts
// its steps.
#pragma once

#include "shared/lua/sandbox.h"

constexpr int MAX_CAPTURES = 32;

typedef struct {
    const char *start;
    const char *end; // nullptr while it is open
    bool is_position;
} Capture;

// Both texts are Lua strings, and so are followed by a NUL.
typedef struct {
    lua_State *lua;
    const char *subject;
    const char *subject_end;
    const char *pattern;
    const char *pattern_end;
    int capture_count;
    Capture captures[MAX_CAPTURES];
} Matcher;

// Where the match that starts exactly at `at` ends, or nullptr if there is none.
const char *matcher_try(Matcher *matcher, const char *at);
