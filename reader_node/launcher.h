// Runs or resumes a job, and tells how it ended.
#pragma once

#include "reader_node/job/job.h"
#include "shared/node/startup.h"

// Reads the environment as a reader does.
bool launcher_configure(Settings *settings, Error *error);

// Also checks that the connections which it names are set, and that it leaves the repository alone.
Job *launcher_load_job(const Settings *settings, const char *path, const char *const *assignments,
                       Error *error);

// Whether some step may give its work to workers.
bool launcher_needs_broker(const Job *job);

ExitCode launcher_run(const Settings *settings, const Job *job, bool again);
