#pragma once

#include "reader_node/launcher.h"

// Flushes standard output. `refusal` is the errno of an earlier write that failed, or 0. A pipe that its
// reader has closed is no failure.
ExitCode printing_conclude(int refusal);
