// Gets a plan's work done: joins the feeder, the delivery, the scribe and the handler's channel.
#pragma once

#include "reader_node/step/shift.h"

// Returns when nothing remains, when a stop was requested and the chunks in hand are done, or on an error.
bool conveyor_run(const Shift *shift, Error *error);
