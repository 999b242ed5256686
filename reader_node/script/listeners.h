// The Lua functions that take part in a job or a step on the reader. Each gets its subject, if it has one,
// and then `ctx`, through which it may change the turn's contexts and exit status. The caller saves them.
#pragma once

#include "reader_node/flow/turn.h"

// `scripts` is an array of `{name, source}`, called in that order. `own` is the step's `process` or its
// `task`, whose scripts follow those; either may be missing. Nothing is spent where there is no script.
Listeners *listeners_new(Turn *turn, Value scripts, Value own, Error *error);
void listeners_destroy(Listeners *listeners);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Listeners, listeners_destroy)

// The script of the `task`, or nullptr.
struct Script *listeners_task(const Listeners *listeners);

bool listeners_define(const Listeners *listeners, const char *function);

// Calls the function in each script that defines it, until one fails. `subject` may be missing. `partition`
// is the context that `ctx.partition` shows, or missing.
bool listeners_call(Listeners *listeners, const char *function, Value subject, Value partition, Error *error);

// What `partition(ctx)` returns, as an array of documents. Exactly one script must define it.
bson_t *listeners_partition(Listeners *listeners, Error *error);

// Whether each script compiles, for `check`; and whether one of them defines `partition`. An error's `at`
// lies within `scripts` or `own`.
bool listeners_check(Value scripts, Value own, bool *partitions, Error *error);
