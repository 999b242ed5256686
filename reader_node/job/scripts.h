// The Lua scripts of a job file.
#pragma once

#include "reader_node/job/node.h"

// A list of the `{name, source}` of `inherited`, which may be nullptr, and then of the mapping's `listeners`.
YamlNode *scripts_read_listeners(const YamlNode *mapping, const YamlNode *inherited, Error *error);

// The part of a step that is bound, so without `next` and `parallel`. Each `lua_file` becomes a `lua` that
// holds the file's text, `listeners` holds the job's and its own, and all are shielded from placeholders.
YamlNode *scripts_embed(const YamlNode *step, const YamlNode *job_listeners, Error *error);
