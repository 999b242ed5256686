// SIGTERM and SIGINT ask for a stop, so that the work in hand can finish. A second one ends the process.
#pragma once

void stop_on_signals();
void stop_request(); // as the first signal does
bool stop_requested();
