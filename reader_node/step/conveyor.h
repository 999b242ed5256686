// Gets a plan's work done: joins the feeder, the delivery, the scribe and the link to the broker.
#pragma once

#include "reader_node/delivery/tickets.h"
#include "reader_node/step/step_run.h"

// Returns when nothing remains, when a stop was requested and the chunks in hand are done, or on an error.
bool conveyor_run(StepRun *run, Plan *plan, TicketBook *tickets, Error *error);
