#include "reader_node/task/lua_task.h"

#include "reader_node/script/listeners.h"
#include "reader_node/script/turn_call.h"
#include "shared/lua/container.h"
#include "shared/node/stop.h"
#include "shared/value/number.h"

// Far below what the sums of counts could overflow at, and exact as a float.
constexpr int64_t MAX_COUNT = 1LL << 53;

// Its address is a key in Lua's registry.
static const char LAST_CONTEXT = 0;

// One call of `execute`.
typedef struct {
    Value counts_before;
    bool is_retry;
    Counts counts;
    bool goes_on;
} Try;

static void extend_context(lua_State *lua, void *data) {
    const Try *try = data;
    push_copy(lua, try->counts_before);
    lua_setfield(lua, CALL_CONTEXT, "counts");
    // The registry keeps the last call's `ctx`, in case that replaced its attributes.
    bool kept = try->is_retry && lua_rawgetp(lua, LUA_REGISTRYINDEX, &LAST_CONTEXT) == LUA_TTABLE &&
                lua_getfield(lua, -1, "attributes") == LUA_TTABLE;
    if (!kept) {
        lua_newtable(lua);
    }
    lua_setfield(lua, CALL_CONTEXT, "attributes");
    lua_settop(lua, CALL_CONTEXT);
    lua_pushvalue(lua, CALL_CONTEXT);
    lua_rawsetp(lua, LUA_REGISTRYINDEX, &LAST_CONTEXT);
}

static bool asks_to_continue(lua_State *lua) {
    if (lua_isnil(lua, CALL_RESULT)) {
        return false;
    }
    bool is_text = lua_type(lua, CALL_RESULT) == LUA_TSTRING;
    const char *text = is_text ? lua_tostring(lua, CALL_RESULT) : "";
    if (!g_str_equal(text, "continue") && !g_str_equal(text, "finished")) {
        script_fail(lua, "it must return \"continue\", \"finished\" or nothing, not %s",
                    is_text ? lua_pushfstring(lua, "\"%s\"", text)
                            : lua_pushfstring(lua, "a %s", luaL_typename(lua, CALL_RESULT)));
    }
    return g_str_equal(text, "continue");
}

static void check_count(lua_State *lua, const char *name, Value before, Value after) {
    static const char *const OPEN[] = {"read",       "filtered",      "written",     "unchanged",
                                       "read_skips", "process_skips", "write_skips", nullptr};
    if (!g_strv_contains(OPEN, name)) {
        if (!value_identical(before, after)) {
            script_fail(lua,
                        "`ctx.counts.%s` cannot be set; add to read, filtered, written, unchanged, "
                        "read_skips, process_skips or write_skips",
                        name);
        }
        return;
    }
    int64_t count = value_integer(after);
    bool is_whole =
        value_is_number(after) && after.type != BSON_TYPE_DECIMAL128 && number_double(after) == (double)count;
    if (!is_whole || count < value_integer(before) || count > MAX_COUNT) {
        script_fail(
            lua,
            "`ctx.counts.%s` is the step's total, %I so far, and takes a whole number from that up to 2^53",
            name, (lua_Integer)value_integer(before));
    }
}

static void conclude(lua_State *lua, void *data) {
    Try *try = data;
    try->goes_on = asks_to_continue(lua);
    Value counts = push_context_field(lua, "counts");
    FOR_EACH_FIELD (field, counts) {
        check_count(lua, field.name, value_field(try->counts_before, field.name), field.value);
    }
    FOR_EACH_FIELD (field, try->counts_before) {
        check_count(lua, field.name, field.value, value_field(counts, field.name));
    }
    try->counts = counts_from(counts);
}

static bool execute(Turn *turn, Script *script, bool is_retry, bool *goes_on, Error *error) {
    g_autoptr(bson_t) counts = counts_to_bson(&turn->counts);
    Try try = {.counts_before = value_of_bson(counts), .is_retry = is_retry};
    TurnCall call = {
        .function = "execute", .extend_context = extend_context, .conclude = conclude, .data = &try};
    if (!turn_call(turn, script, &call, error)) {
        turn->counts.rollbacks++;
        return false;
    }
    turn->counts = try.counts;
    turn->counts.commits++;
    *goes_on = try.goes_on;
    return true;
}

bool lua_task_check(Value task, Error *error) {
    return listeners_check((Value){}, task, &(bool){}, error);
}

Status lua_task_run(Turn *turn, [[maybe_unused]] Value task, int64_t retry_limit, Error *error) {
    // It is among the step's listeners, whose functions so share its variables.
    Script *script = listeners_task(turn->listeners);
    int64_t failures = 0;
    for (bool goes_on = true; goes_on;) {
        if (lease_is_lost(turn->execution->lease)) {
            fail_taken_over(error);
            return STATUS_FAILED;
        }
        if (stop_requested()) {
            return STATUS_STOPPED;
        }
        if (execute(turn, script, failures > 0, &goes_on, error)) {
            failures = 0;
            // What the last call leaves is stored with the step's end.
            if (goes_on && !turn_save(turn, true, error)) {
                return STATUS_FAILED;
            }
        } else if (++failures > retry_limit) {
            return STATUS_FAILED;
        } else {
            LOG_WARNING_EVENT("task.retrying", &turn->scope, nullptr, "trying again after: %s",
                              error->message);
        }
    }
    return STATUS_COMPLETED;
}
