// The placeholders `${partition.x}`: where they may stand, and what they read before there is a partition.
#pragma once

#include "reader_node/job/node.h"

constexpr char PARTITION_SCOPE[] = "partition";

// Whether a script gives the partitions, whose contexts may then hold any name.
bool partition_scope_is_custom(const YamlNode *step);

// Refuses the first one in the step that no partition could bind.
bool partition_scope_check(const YamlNode *step, Error *error);

// A context in which each name that the step's partitions have holds its own placeholder, as text.
bson_t *partition_scope_stand_ins(const YamlNode *step);
