// Does one unit of work: claim its receipt, process its items, write the results and advance the receipt.
// After any error that may pass it starts again from the claim, which also settles whether a commit whose
// reply was lost took place.
#pragma once

#include "shared/work/watch.h"

// Takes a WORK message and gives the one to answer it with.
Message unit_run(const Message *work, UnitWatch *watch);
