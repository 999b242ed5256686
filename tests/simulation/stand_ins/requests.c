#include "tests/simulation/stand_ins/requests.h"

#include "shared/mongo/failure.h"
#include "tests/simulation/world/faults.h"
#include "tests/simulation/world/fibers.h"

typedef struct {
    Request request;
    int64_t delay;
} Straggler;

static char *compact_json(const bson_t *document) {
    static const char *const SHORTER[][2] = {{"\"", ""},  {" : ", ": "}, {"{ ", "{"},
                                             {" }", "}"}, {"[ ", "["},   {" ]", "]"}};
    GString *text = g_string_new(nullptr);
    g_autofree char *json = value_json(value_of_bson(document));
    g_string_assign(text, json);
    for (size_t index = 0; index < G_N_ELEMENTS(SHORTER); index++) {
        g_string_replace(text, SHORTER[index][0], SHORTER[index][1], 0);
    }
    return g_string_free(text, false);
}

static bson_t *run_and_trace(const Request *request) {
    bson_t *reply = command_run(request);
    if (world.tracing) {
        g_autofree char *asked = compact_json(request->command);
        g_autofree char *answered = compact_json(reply);
        trace_line("%s%.700s -> %.300s", request->transaction ? "in a transaction, " : "", asked, answered);
    }
    return reply;
}

static void *arrive_late(void *argument) {
    g_autofree Straggler *straggler = argument;
    fiber_sleep(straggler->delay);
    bson_destroy(run_and_trace(&straggler->request));
    bson_destroy((bson_t *)straggler->request.command);
    return nullptr;
}

static void leave_on_its_way(Request request, int64_t delay) {
    Straggler *straggler = g_new(Straggler, 1);
    *straggler = (Straggler){{bson_copy(request.command), request.transaction, request.durable}, delay};
    fiber_start(world.processes->pdata[0], arrive_late, straggler);
}

static bson_t *fail_to_answer(Error *error) {
    error_set(error, world.process->crashed ? ERROR_PERMANENT : ERROR_TRANSIENT, nullptr,
              "the connection broke");
    return nullptr;
}

static bool travel() {
    fiber_sleep(1 + random_below(world.scenario.database_pace));
    return survives();
}

static bool is_of_late_kind(const bson_t *command) {
    Field verb = {};
    value_next_field(value_of_bson(command), &verb);
    const char *kind = world.scenario.late_kind;
    return kind && g_str_has_prefix(kind, verb.name) &&
           g_strcmp0(strchr(kind, ' ') + 1, value_text(verb.value)) == 0 && kind[verb.name_length] == ' ';
}

// FAULT_COUNT for none.
static Fault draw_fault(const bson_t *command) {
    if (world.now < world.faults_end_at && is_of_late_kind(command) && one_in(3)) {
        return FAULT_REQUEST_LATE;
    }
    return fault_is_due(world.scenario.request_fault_rate)
               ? (Fault)(FAULT_REQUEST_LOST + random_below(FAULT_FAILOVER - FAULT_REQUEST_LOST + 1))
               : FAULT_COUNT;
}

bson_t *request_send(Request request, Error *error) {
    bool was_sent = !world.process->crashed;
    if (!travel()) {
        if (was_sent && !world.violation && one_in(2)) {
            leave_on_its_way(request, fault_strike(FAULT_REQUEST_LATE));
        }
        return fail_to_answer(error);
    }
    Fault fault = draw_fault(request.command);
    int64_t delay = fault == FAULT_COUNT ? 0 : fault_strike(fault);
    if (fault == FAULT_REQUEST_SLOW) {
        fiber_sleep(delay);
    } else if (fault == FAULT_REQUEST_LATE) {
        leave_on_its_way(request, delay);
    } else if (fault == FAULT_FAILOVER) {
        storage_fail_over();
    }
    if (fault == FAULT_REQUEST_LOST || fault == FAULT_REQUEST_LATE || fault == FAULT_FAILOVER) {
        return fail_to_answer(error);
    }
    g_autoptr(bson_t) reply = run_and_trace(&request);
    if (!travel() || fault == FAULT_REPLY_LOST) {
        return fail_to_answer(error);
    }
    if (bson_has_field(reply, "code")) {
        failure_of_server(error, value_of_bson(reply));
        return nullptr;
    }
    return g_steal_pointer(&reply);
}
