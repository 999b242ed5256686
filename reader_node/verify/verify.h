// Recomputes a job's results and compares them with its targets. It writes only temporary files of its own.
#pragma once

#include "reader_node/job/job.h"
#include "shared/node/startup.h"

// EXIT_COMPLETED if every step's target is equal, EXIT_FAILED if one differs, and else EXIT_USAGE. `only`
// names the one step to check, or is nullptr.
ExitCode verify_job(const Settings *settings, const Job *job, const char *only);
