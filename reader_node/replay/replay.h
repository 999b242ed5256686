// Processes an instance's skipped items again, each once under any kill.
#pragma once

#include "shared/node/startup.h"

// `name` is as for history_find. `path` is that of a corrected job, or nullptr.
ExitCode replay_run(const Settings *settings, const char *name, const char *path);
