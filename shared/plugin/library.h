// Loads plugins. One that is loaded stays so for the life of the process.
#pragma once

#include "shared/base/error.h"
#include "shared/plugin/chunkline_plugin.h"

// `folder` may be nullptr, which is an error like any other here: ERROR_PERMANENT, with its remedy.
const ChunklinePlugin *plugin_load(const char *folder, const char *name, Error *error);
