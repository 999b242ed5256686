// Where each step leads: its `next`, and the graph that they make together.
#pragma once

#include "reader_node/job/outline.h"

typedef enum {
    WAY_END,
    WAY_FAIL,
    WAY_STOP,
    WAY_STEP,
} Way;

typedef struct {
    const char *pattern; // nullptr for `next: TARGET`, which a failed step does not take
    const YamlNode *target;
    Way way;
    size_t step; // for WAY_STEP
} Route;

// Reads every `next`, and refuses unknown targets, cycles and steps that nothing leads to.
bool routes_link(GPtrArray *outline, Error *error);

static inline const Route *route_at(const FlowStep *step, size_t position) {
    return &g_array_index(step->routes, Route, position);
}

// A step's name, or `end`, `fail` or `stop`.
const char *route_target_name(const GPtrArray *outline, const Route *route);

bool route_matches(const char *pattern, const char *exit_status, bool failed);

// The route that the step takes, or nullptr if none matches.
const Route *route_for(const FlowStep *step, const char *exit_status, bool failed);

// Whether the step can succeed and match none of its routes.
bool routes_leave_gap(const FlowStep *step);

// Whether the next run goes on below the step after this route has stopped the job.
bool route_resumes_below(const Route *route);

// A flag for each step: whether it can have ended before that one starts. The caller frees them.
bool *routes_earlier_steps(const GPtrArray *outline, size_t index);
