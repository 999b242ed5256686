#pragma once

#include "shared/node/startup.h"
#include "shared/wire/link.h"

// Connects a crew to the broker, until a stop is requested and the work in hand is done.
ExitCode worker_run(Link *link, const Settings *settings);
