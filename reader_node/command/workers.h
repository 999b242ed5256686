// The live workers, for `chunkline status`. `rosters` is as rosters_read gives it.
#pragma once

#include "shared/node/settings.h"

// An array of those of the broker that this process would use, and of all running instances; each once, by
// host and pid.
bson_t *workers_gather(const Settings *settings, Value rosters);

// A copy of an instance's view, with its `workers`.
bson_t *workers_add_to(Value instance, Value rosters);
