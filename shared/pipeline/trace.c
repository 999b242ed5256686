#include "shared/pipeline/trace.h"

typedef struct {
    Stage base;
    Trace *trace;
    uint32_t number; // of the stage that follows
    bool is_last;
} Probe;

static bool push(Stage *self, Value item, Error *error) {
    const Probe *probe = (const Probe *)self;
    Trace *trace = probe->trace;
    trace->reached = MAX(trace->reached, probe->number);
    if (probe->is_last) {
        buffer_append(&trace->results, item.data, item.size);
    }
    bool pushed = self->next->push(self->next, item, error);
    if (!pushed && trace->failed == 0) {
        trace->failed = probe->number;
    }
    return pushed;
}

void trace_reset(Trace *trace) {
    trace->reached = trace->failed = 0;
    trace->results.size = 0;
}

Stage *trace_stages(Trace *trace, Compiler *compiler, Stage *first, Stage *outlet) {
    first = first ? first : outlet;
    Stage **link = &first;
    for (uint32_t number = 1; *link; number++) {
        Stage *stage = *link;
        Probe *probe = COMPILER_NEW(compiler, Probe, 1);
        *probe = (Probe){{.push = push, .next = stage}, trace, number, stage == outlet};
        *link = &probe->base;
        link = &stage->next;
    }
    return first;
}
