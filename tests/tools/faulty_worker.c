// A worker with faults, for tests. It is the real one, with three of a unit's calls passing through here.
//
// An item with `poison: "crash"` kills it, and one with `poison: "hang"` holds its thread for ever. FAULT
// names something that happens to its third chunk: freeze-before-write, freeze-after-write (the transaction
// is then open) or lose-commit-reply.
#include <signal.h>
#include <stdatomic.h>

#include "shared/pipeline/pipeline.h"
#include "shared/work/sink.h"

constexpr int FAULTY_CHUNK = 3;

static atomic_int writes;

static bool strikes(const char *fault) {
    return writes == FAULTY_CHUNK && g_strcmp0(g_getenv("FAULT"), fault) == 0;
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

static bool faulty_write(const Sink *sink, const Batch *batch, int64_t *unchanged, Error *error) {
    writes++;
    if (strikes("freeze-before-write")) {
        raise(SIGSTOP);
    }
    bool written = sink_write(sink, batch, unchanged, error);
    if (strikes("freeze-after-write")) {
        raise(SIGSTOP);
    }
    return written;
}

static bool faulty_commit(Client *client, Error *error) {
    return client_commit(client, error) &&
           (!strikes("lose-commit-reply") || FAIL(error, ERROR_TRANSIENT, "the commit's reply was lost"));
}

// The linker's --wrap cannot do this, as it does not see calls that link-time optimization resolves.
#define pipeline_apply faulty_apply
#define sink_write faulty_write
#define client_commit faulty_commit
// NOLINTBEGIN(bugprone-suspicious-include)
#include "shared/work/duty.c"
#include "shared/work/unit.c"
#include "worker_node/main.c"
// NOLINTEND(bugprone-suspicious-include)
