// The Lua scripts of a job file.
#pragma once

#include "reader_node/job/node.h"

// Makes each of the step's `lua_file` stages a `lua` stage that holds the file's text, and shields every
// script from placeholders.
bool scripts_embed(const Node *step, Error *error);
