// Dates, numbers and Lua's patterns. An input is a text and, after a line break, its format or its pattern.
#include "shared/lua/sandbox.h"
#include "shared/value/date_text.h"
#include "shared/value/number_text.h"
#include "tests/fuzz/target.h"

#include <lualib.h>
#include <math.h>

// So that no pattern can backtrack for long in Lua's own matcher, which counts no steps.
constexpr size_t COMPARED_BYTES = 24;

typedef struct {
    char *text; // both end with a NUL, and may hold others
    size_t length;
    char *form;
    size_t form_length;
} Halves;

static Halves halves_of(GBytes *input) {
    size_t size = 0;
    const char *data = g_bytes_get_data(input, &size);
    const char *split = size > 0 ? memchr(data, '\n', size) : nullptr;
    size_t length = split ? (size_t)(split - data) : size;
    size_t rest = split ? size - length - 1 : 0;
    return (Halves){g_string_free(g_string_new_len(data, (gssize)length), false), length,
                    g_string_free(g_string_new_len(split ? split + 1 : "", (gssize)rest), false), rest};
}

static void halves_release(Halves *halves) {
    g_free(halves->text);
    g_free(halves->form);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Halves, halves_release)

static void sow_texts(GPtrArray *seeds) {
    static const char *const TEXTS[] = {"2024-03-10T02:30:00.123+09:00",
                                        "2024-03-10 02:30\nx",
                                        "10 March 2024 02:30:59.5 +0900\n%d %B %Y %H:%M:%S.%L %z",
                                        "2020-W53-7 Jan % +60\n%G-W%V-%u %b %% %Z",
                                        "2024 365 12\n%Y %j %m",
                                        "-9223372036854775808",
                                        "1.7976931348623157e308",
                                        "-1234567890123456789012345678901234.5E-6176",
                                        "Infinity"};
    for (size_t index = 0; index < G_N_ELEMENTS(TEXTS); index++) {
        sow_text(seeds, TEXTS[index]);
    }
}

static bool is_format(const char *form) {
    for (form = strchr(form, '%'); form; form = strchr(form + 2, '%')) {
        if (!form[1] || !strchr(DATE_PARSING_SPECIFIERS, form[1])) {
            return false;
        }
    }
    return true;
}

static Value string_in(Buffer *buffer, const char *text, size_t length) {
    buffer->size = 0;
    buffer_append(buffer, &(uint32_t){GUINT32_TO_LE((uint32_t)length + 1)}, 4);
    buffer_append(buffer, text, length + 1);
    return (Value){buffer->data, (uint32_t)buffer->size, BSON_TYPE_UTF8};
}

// A number that is spelt and read again is spelt the same.
static void read_numbers(const Halves *halves) {
    g_auto(Buffer) buffer = {};
    char spelt[NUMBER_TEXT_BYTES];
    int64_t wholes[2];
    if (whole_from_text(string_in(&buffer, halves->text, halves->length), wholes) == VERDICT_TAKEN) {
        size_t length = number_spell((Value){(uint8_t *)wholes, 8, BSON_TYPE_INT64}, spelt);
        REQUIRE(whole_from_text(string_in(&buffer, spelt, length), wholes + 1) == VERDICT_TAKEN);
        REQUIRE(wholes[0] == wholes[1]);
    }
    double reals[2];
    if (double_from_text(string_in(&buffer, halves->text, halves->length), reals) == VERDICT_TAKEN) {
        size_t length = number_spell((Value){(uint8_t *)reals, 8, BSON_TYPE_DOUBLE}, spelt);
        Verdict verdict = double_from_text(string_in(&buffer, spelt, length), reals + 1);
        REQUIRE(!isnormal(reals[0]) || (verdict == VERDICT_TAKEN && reals[0] == reals[1]));
    }
    Decimal decimal;
    if (decimal_from_text(string_in(&buffer, halves->text, halves->length), &decimal) == VERDICT_TAKEN) {
        size_t length = number_spell((Value){(uint8_t *)&decimal, 16, BSON_TYPE_DECIMAL128}, spelt);
        REQUIRE(decimal_from_text(string_in(&buffer, spelt, length), &decimal) == VERDICT_TAKEN);
        char again[NUMBER_TEXT_BYTES];
        number_spell((Value){(uint8_t *)&decimal, 16, BSON_TYPE_DECIMAL128}, again);
        REQUIRE(g_str_equal(spelt, again));
    }
}

static void run_text(GBytes *input) {
    g_auto(Halves) halves = halves_of(input);
    Zone zone = {};
    Error error = {};
    const char *name = halves.form_length % 4 == 1 ? "America/New_York" : "-03:30";
    zone = halves.form_length % 2 && zone_parse(name, &zone, &error) ? zone : (Zone){};
    int64_t instant;
    date_from_iso(halves.text, halves.length, &zone, &instant);
    if (is_format(halves.form)) {
        date_from_format(halves.text, halves.form, &zone, &instant);
    }
    read_numbers(&halves);
}

const FuzzTarget TEXT_TARGET = {"text", sow_texts, run_text, false};

static const char MATCHING[] =
    "local function show(ok, ...) local t = {} for i, v in ipairs({...}) do t[i] = tostring(v) end\n"
    "  return ok and table.concat(t, '|') or 'error' end\n"
    "local function all(s, p) local t = {} for a in s:gmatch(p) do t[#t + 1] = a end return table.unpack(t) "
    "end\n"
    "function try(s, p) return show(pcall(string.find, s, p)) .. show(pcall(string.match, s, p, -3))\n"
    "  .. show(pcall(string.gsub, s, p, '<%1%0>')) .. show(pcall(all, s, p)) end";

typedef struct {
    const Halves *halves;
    GString *outcome;
} Matching;

static int try_pattern(lua_State *lua) {
    Matching *matching = lua_touserdata(lua, 1);
    lua_getglobal(lua, "try");
    lua_pushlstring(lua, matching->halves->text, matching->halves->length);
    lua_pushlstring(lua, matching->halves->form, matching->halves->form_length);
    lua_call(lua, 2, 1);
    size_t length = 0;
    const char *outcome = lua_tolstring(lua, -1, &length);
    g_string_append_len(matching->outcome, outcome, (gssize)length);
    return 0;
}

static lua_State *stock_lua(void) {
    static lua_State *lua;
    if (!lua) {
        lua = luaL_newstate();
        luaL_openlibs(lua);
        REQUIRE(luaL_dostring(lua, MATCHING) == LUA_OK);
    }
    return lua;
}

static void sow_patterns(GPtrArray *seeds) {
    sow_text(seeds, "k = (a(b))\n^(%w+)%s*=.-(%b())()$");
    sow_text(seeds, "THE (quick) aa\n%f[%a](.)%1?[^%d-z]*");
    sow_text(seeds, "a.b]\n[]%.]+");
}

// Our matcher gives what Lua's own does.
static void run_pattern(GBytes *input) {
    static Sandbox *sandbox;
    Error error = {};
    sandbox = sandbox ? sandbox : sandbox_new("fuzz", MATCHING, strlen(MATCHING), &error);
    REQUIRE(sandbox);
    g_auto(Halves) halves = halves_of(input);
    g_autoptr(GString) ours = g_string_new("");
    g_autoptr(GString) theirs = g_string_new("");
    if (!sandbox_call(sandbox, try_pattern, &(Matching){&halves, ours}, 0, &error)) {
        REQUIRE(sandbox->breach != BREACH_NONE);
    } else if (halves.length <= COMPARED_BYTES && halves.form_length <= COMPARED_BYTES) {
        lua_pushcfunction(stock_lua(), try_pattern);
        lua_pushlightuserdata(stock_lua(), &(Matching){&halves, theirs});
        lua_call(stock_lua(), 1, 0);
        REQUIRE(g_string_equal(ours, theirs));
    }
}

const FuzzTarget PATTERN_TARGET = {"pattern", sow_patterns, run_pattern, false};
