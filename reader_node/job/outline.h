// A job's steps as one list, in the order of the file: those of a `parallel` step's branches follow it.
#pragma once

#include "reader_node/job/node.h"

constexpr size_t NO_STEP = SIZE_MAX;

// That run at once, in all.
constexpr size_t MAX_BRANCHES = 64;

typedef enum {
    STEP_CHUNK,
    STEP_TASK,
    STEP_PAUSE,
    STEP_PARALLEL,
} StepKind;

typedef struct StepTemplate StepTemplate;
typedef struct Parameters Parameters;

// Its GArrays of steps hold their indexes, as size_t.
typedef struct FlowStep {
    const YamlNode *node; // as it is written
    StepTemplate *template;
    char *name;
    StepKind kind;
    int64_t start_limit; // 0 for none
    bool run_on_restart; // its own, or that of a `parallel` around it

    size_t parent;    // the `parallel` around it, or NO_STEP
    size_t first;     // of its branch, or of the job
    size_t below;     // NO_STEP for the last of those
    size_t end;       // past the steps within it
    GArray *branches; // the first step of each

    GArray *routes; // of Route, the most specific first
    GArray *successors;
    GArray *predecessors;
} FlowStep;

// An array of FlowStep, each of them checked by itself. `list` outlives it; `listeners` are the job's.
GPtrArray *outline_read(const YamlNode *list, const YamlNode *listeners, const Parameters *parameters,
                        Error *error);

static inline FlowStep *outline_step(const GPtrArray *outline, size_t index) {
    return outline->pdata[index];
}

static inline size_t index_at(const GArray *steps, size_t position) {
    return g_array_index(steps, size_t, position);
}
