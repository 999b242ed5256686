// SIGTERM and SIGINT ask for a stop, so that the work in hand can finish. A second one ends the process.
#pragma once

void stop_on_signals();
bool stop_requested();
