// Stands in for shared/wire/link.c and for the broker's socket. Messages keep their order, unless a fault
// loses, doubles or delays one.
#pragma once

#include "tests/simulation/world/world.h"

// Drops the messages that nobody has read.
void network_clear();
