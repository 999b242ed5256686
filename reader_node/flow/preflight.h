// Finds what would refuse a step, before anything is written.
#pragma once

#include "reader_node/flow/standing.h"

// Whether the connections that a chunk step names are set, and it leaves the repository alone. Unless the
// step is `settled`, what is bound late is left out.
bool preflight_check_places(const Settings *settings, const Job *job, size_t index, bool settled,
                            Error *error);

// Whether an earlier step may yet create what the chunk step needs, or its values are not known yet; it is
// then surveyed only when it starts. `standing` is nullptr if nothing has run.
bool preflight_must_wait(const Job *job, const Standing *standing, size_t index);

// Failures that are no refusal are left for the step to meet and record.
bool preflight_check(const Standing *standing, Error *error);

// Whether a step can go on after a compensation, which may have removed what it had written.
bool preflight_check_compensated(const Standing *standing, size_t index, Error *error);
