// A worker with faults, for tests. It is the real one, with three of a unit's calls passing through here.
//
// An item with `poison: "crash"` kills it, and one with `poison: "hang"` holds its thread for ever. FAULT
// names something that happens to one of its writes: freeze-before-write, freeze-after-write (the transaction
// is then open) or lose-commit-reply. That is the third, or number FAULTY_WRITE, of each duty, or only of
// the Duty with the number FAULTY_DUTY.
#include <signal.h>
#include <stdatomic.h>

#include "shared/pipeline/pipeline.h"
#include "shared/work/duty.h"

static atomic_int writes[DUTY_COUNT];
static thread_local bool is_faulty_write;

static int64_t setting(const char *name, int64_t otherwise) {
    const char *text = g_getenv(name);
    return text ? g_ascii_strtoll(text, nullptr, 10) : otherwise;
}

static bool strikes(const char *fault) {
    return is_faulty_write && g_strcmp0(g_getenv("FAULT"), fault) == 0;
}

static bool faulty_apply(Pipeline *pipeline, Value item, Emit emit, void *context, Error *error) {
    const char *poison = value_text(value_field(item, "poison"));
    if (g_strcmp0(poison, "crash") == 0) {
        raise(SIGKILL);
    }
    while (g_strcmp0(poison, "hang") == 0) {
        pause();
    }
    return pipeline_apply(pipeline, item, emit, context, error);
}

static bool faulty_write(const Sink *sink, Batch *batch, int64_t *unchanged, Error *error) {
    Duty duty = sink->assignment->duty;
    is_faulty_write = duty == setting("FAULTY_DUTY", duty) && ++writes[duty] == setting("FAULTY_WRITE", 3);
    if (strikes("freeze-before-write")) {
        raise(SIGSTOP);
    }
    bool written = duty_methods(duty)->write(sink, batch, unchanged, error);
    if (strikes("freeze-after-write")) {
        raise(SIGSTOP);
    }
    return written;
}

static const DutyMethods *faulty_methods(Duty duty) {
    static thread_local DutyMethods methods;
    methods = *duty_methods(duty);
    methods.write = faulty_write;
    return &methods;
}

static bool faulty_commit(Client *client, Error *error) {
    return client_commit(client, error) &&
           (!strikes("lose-commit-reply") || FAIL(error, ERROR_TRANSIENT, "the commit's reply was lost"));
}

// The linker's --wrap cannot do this, as it does not see calls that link-time optimization resolves.
// NOLINTBEGIN(bugprone-suspicious-include)
#define pipeline_apply faulty_apply
#include "shared/work/duty.c"
#define duty_methods faulty_methods
#define client_commit faulty_commit
#include "shared/work/commit.c"
#include "shared/work/unit.c"
#include "worker_node/main.c"
// NOLINTEND(bugprone-suspicious-include)
