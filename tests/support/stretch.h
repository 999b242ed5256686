// Plans over an imagined source whose items are numbered from 0.
#pragma once

#include "reader_node/delivery/plan.h"

// Valid until the program ends.
Value numbered_position(int item);
Range stretch(int from, int to);

// Each partition has the next `items` items.
Plan *plan_of(int partitions, int items);

// What remains, such as "0-10 20-30". The text is never freed.
const char *plan_remaining(const Plan *plan);
