// Reads a YAML 1.2 or JSON file into a tree, within limits on nesting and on what aliases may add.
#pragma once

#include "reader_node/job/node.h"

// The nodes' positions refer to `path`, which must outlive them.
YamlNode *yaml_read(const char *path, Error *error);
