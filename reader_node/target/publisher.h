// Who last published into a scope of a target. It is recorded in the target's cluster, so that the next
// holder of the lease on the target can shut out that one's workers, whichever job they belong to.
#pragma once

#include "reader_node/step/step_run.h"

// `*resumable` tells whether the last publisher's plan is `own_plan`, which may be nullptr. If it is not,
// nothing of that plan can commit afterwards.
bool publisher_take_over(const StepRun *run, const char *own_plan, bool *resumable, Error *error);

// Before the plan's first ticket is issued.
bool publisher_record_plan(const StepRun *run, const char *plan, Error *error);

// Before the reader itself opens a transaction on the target.
bool publisher_record_session(const StepRun *run, Client *client, Error *error);
