// string.find, match, gmatch and gsub, on the matcher that counts its steps.
#include "shared/lua/container.h"
#include "shared/lua/library.h"
#include "shared/lua/matcher.h"

typedef struct {
    Matcher matcher;
    bool anchored;
    size_t from;       // the offset at which the next match is sought
    const char *start; // of the last match
    const char *end;
} Search;

// The subject and the pattern are the first two arguments. `position` counts as in string.sub.
static void search_begin(lua_State *lua, Search *search, lua_Integer position) {
    size_t length = 0;
    size_t pattern_length = 0;
    Matcher *matcher = &search->matcher;
    matcher->lua = lua;
    matcher->subject = luaL_checklstring(lua, 1, &length);
    matcher->subject_end = matcher->subject + length;
    matcher->pattern = luaL_checklstring(lua, 2, &pattern_length);
    matcher->pattern_end = matcher->pattern + pattern_length;
    matcher->capture_count = 0;
    search->anchored = false;
    search->from = (size_t)(position >= 0 ? MAX(position - 1, 0) : MAX((lua_Integer)length + position, 0));
    search->start = search->end = nullptr;
}

static void heed_anchor(Search *search) {
    search->anchored = *search->matcher.pattern == '^';
    search->matcher.pattern += search->anchored;
}

// A match may not end where the one before it did.
static bool search_next(Search *search) {
    Matcher *matcher = &search->matcher;
    size_t length = (size_t)(matcher->subject_end - matcher->subject);
    while (search->from <= length) {
        const char *start = matcher->subject + search->from;
        const char *end = matcher_try(matcher, start);
        bool found = end && end != search->end;
        search->from = search->anchored ? SIZE_MAX
                       : found          ? (size_t)(end - matcher->subject)
                                        : search->from + 1;
        if (found) {
            search->start = start;
            search->end = end;
            return true;
        }
    }
    return false;
}

static bool search_plain(Search *search) {
    const Matcher *matcher = &search->matcher;
    size_t length = (size_t)(matcher->subject_end - matcher->subject);
    size_t sought = (size_t)(matcher->pattern_end - matcher->pattern);
    search->start = search->from <= length ? memmem(matcher->subject + search->from, length - search->from,
                                                    matcher->pattern, sought)
                                           : nullptr;
    search->end = search->start ? search->start + sought : nullptr;
    return search->start;
}

// The whole match stands in for the first capture of a pattern that has none.
static void push_capture(lua_State *lua, const Search *search, int index) {
    const Matcher *matcher = &search->matcher;
    if (index > 0 && index >= matcher->capture_count) {
        script_fail(lua, "invalid capture index %%%d in replacement string", index + 1);
    }
    Capture capture =
        matcher->capture_count ? matcher->captures[index] : (Capture){search->start, search->end, false};
    if (!capture.end) {
        script_fail(lua, "unfinished capture");
    }
    if (capture.is_position) {
        lua_pushinteger(lua, capture.start - matcher->subject + 1);
    } else {
        lua_pushlstring(lua, capture.start, (size_t)(capture.end - capture.start));
    }
}

static int push_captures(lua_State *lua, const Search *search, int least) {
    int count = MAX(search->matcher.capture_count, least);
    luaL_checkstack(lua, count, nullptr);
    for (int index = 0; index < count; index++) {
        push_capture(lua, search, index);
    }
    return count;
}

static int push_failure(lua_State *lua) {
    luaL_pushfail(lua);
    return 1;
}

static bool has_magic(const Matcher *matcher) {
    for (const char *part = matcher->pattern; part < matcher->pattern_end; part += strlen(part) + 1) {
        if (strpbrk(part, "$%(*+-.?[^")) {
            return true;
        }
    }
    return false;
}

static int find(lua_State *lua) {
    Search search;
    search_begin(lua, &search, luaL_optinteger(lua, 3, 1));
    bool plain = lua_toboolean(lua, 4) || !has_magic(&search.matcher);
    if (!plain) {
        heed_anchor(&search);
    }
    if (!(plain ? search_plain : search_next)(&search)) {
        return push_failure(lua);
    }
    lua_pushinteger(lua, search.start - search.matcher.subject + 1);
    lua_pushinteger(lua, search.end - search.matcher.subject);
    return 2 + push_captures(lua, &search, 0);
}

static int match(lua_State *lua) {
    Search search;
    search_begin(lua, &search, luaL_optinteger(lua, 3, 1));
    heed_anchor(&search);
    return search_next(&search) ? push_captures(lua, &search, 1) : push_failure(lua);
}

static int next_match(lua_State *lua) {
    Search *search = lua_touserdata(lua, lua_upvalueindex(3));
    return search_next(search) ? push_captures(lua, search, 1) : 0;
}

static int each_match(lua_State *lua) {
    lua_Integer position = luaL_optinteger(lua, 3, 1);
    lua_settop(lua, 2);
    search_begin(lua, lua_newuserdatauv(lua, sizeof(Search), 0), position);
    lua_pushcclosure(lua, next_match, 3);
    return 1;
}

constexpr int REPLACEMENT = 3;

static void add_template(lua_State *lua, const Search *search, luaL_Buffer *result) {
    size_t length = 0;
    const char *text = lua_tolstring(lua, REPLACEMENT, &length);
    sandbox_spend(lua, length / 4);
    for (size_t at = 0; at < length; at++) {
        bool escaped = text[at] == '%';
        at += escaped;
        if (!escaped || text[at] == '%') {
            luaL_addchar(result, text[at]);
        } else if (text[at] == '0') {
            luaL_addlstring(result, search->start, (size_t)(search->end - search->start));
        } else if (g_ascii_isdigit(text[at])) {
            push_capture(lua, search, text[at] - '1');
            luaL_addvalue(result);
        } else {
            script_fail(lua, "invalid use of '%%' in replacement string");
        }
    }
}

static void add_computed(lua_State *lua, const Search *search, luaL_Buffer *result) {
    if (lua_isfunction(lua, REPLACEMENT)) {
        lua_pushvalue(lua, REPLACEMENT);
        lua_call(lua, push_captures(lua, search, 1), 1);
    } else {
        push_capture(lua, search, 0);
        lua_gettable(lua, REPLACEMENT);
    }
    if (!lua_toboolean(lua, -1)) {
        lua_pop(lua, 1);
        lua_pushlstring(lua, search->start, (size_t)(search->end - search->start));
    } else if (!lua_isstring(lua, -1)) {
        script_fail(lua, "invalid replacement value (a %s)", luaL_typename(lua, -1));
    }
    luaL_addvalue(result);
}

static int substitute(lua_State *lua) {
    Search search;
    search_begin(lua, &search, 1);
    heed_anchor(&search);
    bool is_template = lua_isstring(lua, REPLACEMENT);
    luaL_argexpected(lua,
                     is_template || lua_isfunction(lua, REPLACEMENT) || lua_istable(lua, REPLACEMENT) ||
                         container_at(lua, REPLACEMENT),
                     REPLACEMENT, "string, function or table");
    lua_Integer most = luaL_optinteger(lua, 4, LUA_MAXINTEGER);
    luaL_Buffer result;
    luaL_buffinit(lua, &result);
    const char *copied = search.matcher.subject;
    lua_Integer count = 0;
    for (; count < most && search_next(&search); count++) {
        sandbox_spend(lua, 1);
        luaL_addlstring(&result, copied, (size_t)(search.start - copied));
        (is_template ? add_template : add_computed)(lua, &search, &result);
        copied = search.end;
    }
    luaL_addlstring(&result, copied, (size_t)(search.matcher.subject_end - copied));
    luaL_pushresult(&result);
    lua_pushinteger(lua, count);
    return 2;
}

void open_patterns(lua_State *lua) {
    static const luaL_Reg FUNCTIONS[] = {
        {"find", find}, {"gmatch", each_match}, {"gsub", substitute}, {"match", match}, {}};
    replace_functions(lua, "string", FUNCTIONS);
}
