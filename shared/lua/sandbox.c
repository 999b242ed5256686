#include "shared/lua/sandbox.h"

#include <inttypes.h>
#include <time.h>

#include "shared/base/clock.h"
#include "shared/lua/library.h"

constexpr int64_t BASE_STEPS = 20'000'000;
constexpr int64_t STEPS_PER_INPUT_BYTE = 4;
constexpr int STEPS_PER_INSPECTION = 200;
// For steps that take long, such as comparing huge strings.
constexpr int64_t CPU_SECONDS = 3;
constexpr size_t BASE_BYTES = 24 << 20;
constexpr size_t BYTES_PER_INPUT_BYTE = 3;
constexpr size_t GARBAGE_BETWEEN_CALLS = 1 << 20;
// Lua collects whenever its heap has doubled, which for a bare state would be every few items.
constexpr size_t BALLAST_BYTES = 64 << 10;

static void note_line(Sandbox *sandbox) {
    lua_Debug frame;
    for (int level = 0; !sandbox->breach && lua_getstack(sandbox->lua, level, &frame); level++) {
        if (lua_getinfo(sandbox->lua, "l", &frame) && frame.currentline > 0) {
            sandbox->line = frame.currentline;
            return;
        }
    }
}

static void count_instructions(lua_State *lua, lua_Debug *) {
    note_line(sandbox_of(lua));
    sandbox_spend(lua, STEPS_PER_INSPECTION);
}

// From now on every instruction raises an error, so neither `pcall` nor `__close` gets any further.
static void declare_breach(Sandbox *sandbox, Breach breach) {
    sandbox->breach = sandbox->breach ? sandbox->breach : breach;
    sandbox->next_inspection = 0;
    lua_sethook(sandbox->lua, count_instructions, LUA_MASKCOUNT, 1);
}

// A refusal is final unless the next request is the same one, and fits. Lua collects and asks again for an
// object, but not for a string's buffer; so that garbage cannot decide the outcome, other blocks get leeway.
static bool admits(Sandbox *sandbox, size_t old_size, size_t size, bool is_object) {
    bool fits =
        sandbox->bytes - old_size + size <= sandbox->byte_limit + (is_object ? 0 : sandbox->byte_limit / 2);
    if (sandbox->refused_bytes && (!fits || size != sandbox->refused_bytes)) {
        declare_breach(sandbox, BREACH_MEMORY);
    }
    sandbox->refused_bytes = fits ? 0 : size;
    return fits;
}

static void *allocate(void *context, void *block, size_t old_size, size_t size) {
    Sandbox *sandbox = context;
    bool is_object = !block && old_size != 0; // `old_size` is then its type
    old_size = block ? old_size : 0;
    if (size > old_size && !admits(sandbox, old_size, size, is_object)) {
        // A block that moves may be the stack, which cannot be read meanwhile.
        if (!block) {
            note_line(sandbox);
        }
        return nullptr;
    }
    sandbox->bytes += size - old_size;
    return g_realloc(block, size);
}

// The thread's own clock does not run while a node is frozen or starved, but takes a system call to read.
static bool is_overdue(Sandbox *sandbox) {
    int64_t now = clock_ms();
    if (now == sandbox->inspected_at) {
        return false;
    }
    sandbox->inspected_at = now;
    struct timespec time = {};
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    int64_t used = (time.tv_sec * 1000) + (time.tv_nsec / 1'000'000);
    if (!sandbox->cpu_deadline) {
        sandbox->cpu_deadline = used + (CPU_SECONDS * 1000);
    }
    return used > sandbox->cpu_deadline;
}

void sandbox_inspect(lua_State *lua) {
    Sandbox *sandbox = sandbox_of(lua);
    Breach breach = sandbox->breach                        ? sandbox->breach
                    : sandbox->refused_bytes               ? BREACH_MEMORY
                    : sandbox->steps > sandbox->step_limit ? BREACH_STEPS
                    : is_overdue(sandbox)                  ? BREACH_TIME
                                                           : BREACH_NONE;
    if (breach) {
        note_line(sandbox);
        declare_breach(sandbox, breach);
        script_fail(lua, "past a limit");
    }
    sandbox->next_inspection = sandbox->steps + STEPS_PER_INSPECTION;
}

void script_fail(lua_State *lua, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    luaL_where(lua, 1);
    lua_pushvfstring(lua, format, arguments);
    va_end(arguments);
    lua_concat(lua, 2);
    lua_error(lua);
    unreachable();
}

// Runs where the error was raised, while the line is still known.
static int describe_error(lua_State *lua) {
    if (lua_isnil(lua, 1)) {
        lua_pushliteral(lua, "error() was called");
    } else {
        bool has_message = lua_istable(lua, 1) && lua_getfield(lua, 1, "message") == LUA_TSTRING;
        script_spell(lua, has_message ? 2 : 1, nullptr);
    }
    sandbox_of(lua)->line = sandbox_of(lua)->breach ? sandbox_of(lua)->line : 0;
    note_line(sandbox_of(lua));
    return 1;
}

static void report(const Sandbox *sandbox, Error *error) {
    const char *raised = lua_type(sandbox->lua, -1) == LUA_TSTRING ? lua_tostring(sandbox->lua, -1) : "";
    switch (sandbox->breach) {
    case BREACH_STEPS:
        error_set(error, ERROR_ITEM, nullptr,
                  "the script ran past its time limit of %" PRId64 " million steps",
                  sandbox->step_limit / 1'000'000);
        break;
    case BREACH_TIME:
        error_set(error, ERROR_ITEM, nullptr, "the script ran past its time limit of %" PRId64 " seconds",
                  CPU_SECONDS);
        break;
    case BREACH_MEMORY:
        error_set(error, ERROR_ITEM, nullptr, "the script grew past its memory limit of %zu MiB",
                  sandbox->byte_limit >> 20);
        break;
    case BREACH_NONE: {
        g_autofree char *text = g_utf8_make_valid(raised, (gssize)strnlen(raised, sizeof error->message / 4));
        error_set(error, ERROR_ITEM, nullptr, "%s", text);
        if (g_str_has_prefix(text, sandbox->name) && text[strlen(sandbox->name)] == ':') {
            return;
        }
    }
    }
    if (sandbox->line) {
        error_prefix(error, "%s:%d", sandbox->name, sandbox->line);
    } else {
        error_prefix(error, "%s", sandbox->name);
    }
}

bool sandbox_call(Sandbox *sandbox, lua_CFunction body, void *context, size_t input_bytes, Error *error) {
    lua_State *lua = sandbox->lua;
    sandbox->breach = BREACH_NONE;
    sandbox->steps = sandbox->cpu_deadline = sandbox->line = 0;
    sandbox->step_limit = BASE_STEPS + (STEPS_PER_INPUT_BYTE * (int64_t)input_bytes);
    sandbox->next_inspection = STEPS_PER_INSPECTION;
    sandbox->byte_limit = BASE_BYTES + (BYTES_PER_INPUT_BYTE * input_bytes);
    sandbox->refused_bytes = 0;
    lua_sethook(lua, count_instructions, LUA_MASKCOUNT, STEPS_PER_INSPECTION);
    lua_pushcfunction(lua, describe_error);
    lua_pushcfunction(lua, body);
    lua_pushlightuserdata(lua, context);
    int status = lua_pcall(lua, 1, 0, 1);
    if (sandbox->refused_bytes) {
        declare_breach(sandbox, BREACH_MEMORY);
    }
    bool good = status == LUA_OK && !sandbox->breach;
    if (!good) {
        report(sandbox, error);
    }
    lua_settop(lua, 0);
    sandbox->call++;
    if (sandbox->workspace.capacity > GARBAGE_BETWEEN_CALLS) {
        buffer_release(&sandbox->workspace);
    }
    if (sandbox->bytes > sandbox->bytes_when_collected + GARBAGE_BETWEEN_CALLS) {
        lua_gc(lua, LUA_GCCOLLECT);
        sandbox->bytes_when_collected = sandbox->bytes;
    }
    return good;
}

typedef struct {
    const char *text;
    size_t length;
} Source;

static int start(lua_State *lua) {
    const Source *source = lua_touserdata(lua, 1);
    lua_newuserdatauv(lua, BALLAST_BYTES, 0);
    lua_setfield(lua, LUA_REGISTRYINDEX, "ballast");
    open_libraries(lua);
    const char *chunk_name = lua_pushfstring(lua, "=%s", sandbox_of(lua)->name);
    if (luaL_loadbufferx(lua, source->text, source->length, chunk_name, "t") != LUA_OK) {
        return lua_error(lua);
    }
    lua_call(lua, 0, 0);
    return 0;
}

Sandbox *sandbox_new(const char *name, const char *source, size_t length, Error *error) {
    Sandbox *sandbox = g_new(Sandbox, 1);
    *sandbox = (Sandbox){.call = 1, .byte_limit = BASE_BYTES};
    g_strlcpy(sandbox->name, name, sizeof sandbox->name);
    const char *end = nullptr;
    g_utf8_validate(sandbox->name, -1, &end);
    sandbox->name[end - sandbox->name] = '\0';
    sandbox->lua = lua_newstate(allocate, sandbox);
    *(Sandbox **)lua_getextraspace(sandbox->lua) = sandbox;
    if (!sandbox_call(sandbox, start, &(Source){source, length}, 0, error)) {
        sandbox_destroy(sandbox);
        return nullptr;
    }
    return sandbox;
}

void sandbox_destroy(Sandbox *sandbox) {
    if (sandbox) {
        lua_close(sandbox->lua);
        buffer_release(&sandbox->workspace);
        g_free(sandbox);
    }
}
