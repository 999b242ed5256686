#include "reader_node/script/turn_call.h"

#include "shared/lua/container.h"
#include "shared/lua/encode.h"

constexpr glong MAX_EXIT_STATUS_LENGTH = 100;

typedef struct {
    const Turn *turn;
    const TurnCall *call;
    Value job_before;
    Value step_before;

    // What the function has left in `ctx`:
    Buffer job_bytes;
    Buffer step_bytes;
    Value job;
    Value step;
    char *exit_status;
} Exchange;

static void exchange_release(Exchange *exchange) {
    buffer_release(&exchange->job_bytes);
    buffer_release(&exchange->step_bytes);
    g_free(exchange->exit_status);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Exchange, exchange_release)

static void push_context(lua_State *lua, void *data) {
    const Exchange *exchange = data;
    const Turn *turn = exchange->turn;
    const TurnCall *call = exchange->call;
    push_common_context(lua, &(Surroundings){.now = turn->execution->created_at,
                                             .job = turn->scope.job,
                                             .instance = turn->scope.instance,
                                             .step = turn->scope.step,
                                             .params = value_of_bson(job_parameters(turn->execution->job)),
                                             .partition = call->partition});
    push_copy(lua, value_missing(call->partition) ? EMPTY_DOCUMENT : call->partition);
    container_at(lua, -1)->access = ACCESS_CONSTANT;
    lua_setfield(lua, CALL_CONTEXT, "partition");
    push_copy(lua, exchange->job_before);
    lua_setfield(lua, CALL_CONTEXT, "job");
    if (turn->scope.step) {
        push_copy(lua, exchange->step_before);
        lua_setfield(lua, CALL_CONTEXT, "step");
    }
    lua_pushstring(lua, turn->exit_status);
    lua_setfield(lua, CALL_CONTEXT, "exit_status");
    if (call->extend_context) {
        call->extend_context(lua, call->data);
    }
}

Value push_context_field(lua_State *lua, const char *name) {
    Value value = lua_getfield(lua, CALL_CONTEXT, name) == LUA_TNIL ? (Value){} : push_encoded(lua, -1);
    if (value.type != BSON_TYPE_DOCUMENT) {
        script_fail(lua, "`ctx.%s` must stay a table with named fields", name);
    }
    return value;
}

static char *read_exit_status(lua_State *lua) {
    int type = lua_getfield(lua, CALL_CONTEXT, "exit_status");
    if (type == LUA_TNIL) {
        return nullptr;
    }
    size_t size = 0;
    const char *text = type == LUA_TSTRING ? lua_tolstring(lua, -1, &size) : "";
    if (size == 0 || !g_utf8_validate_len(text, size, nullptr) ||
        g_utf8_strlen(text, -1) > MAX_EXIT_STATUS_LENGTH) {
        script_fail(lua, "`ctx.exit_status` must be text of 1 to %d characters", (int)MAX_EXIT_STATUS_LENGTH);
    }
    return g_strdup(text);
}

static void conclude(lua_State *lua, void *data) {
    Exchange *exchange = data;
    if (exchange->call->conclude) {
        exchange->call->conclude(lua, exchange->call->data);
    }
    exchange->job = buffer_hold(&exchange->job_bytes, push_context_field(lua, "job"));
    if (exchange->turn->scope.step) {
        exchange->step = buffer_hold(&exchange->step_bytes, push_context_field(lua, "step"));
    }
    exchange->exit_status = read_exit_status(lua);
}

bool turn_call(Turn *turn, Script *script, const TurnCall *call, Error *error) {
    g_autoptr(bson_t) job = turn_job_context(turn);
    g_auto(Exchange) exchange = {.turn = turn,
                                 .call = call,
                                 .job_before = value_of_bson(job),
                                 .step_before = turn->scope.step ? value_of_bson(turn->context) : (Value){}};
    Call wrapped = {.function = call->function,
                    .subject = call->subject,
                    .context_bytes = (size_t)exchange.job_before.size + exchange.step_before.size,
                    .push_context = push_context,
                    .conclude = conclude,
                    .data = &exchange};
    if (!script_call(script, &wrapped, error)) {
        return false;
    }
    if (!turn_change(turn, exchange.job_before, exchange.job, exchange.step, error)) {
        return FAIL_WITHIN(error, "%s: %s", call->function, script->name);
    }
    g_free(turn->exit_status);
    turn->exit_status = g_steal_pointer(&exchange.exit_status);
    return true;
}
