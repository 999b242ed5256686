#pragma once

#include "broker/listener.h"

// Connects the Dispatch to the socket and the clock, until a stop is requested.
void server_run(const Listener *listener, const Settings *settings);
