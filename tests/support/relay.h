// Stands between nodes and their broker, and records what passes.
#pragma once

#include <glib.h>

typedef struct Relay Relay;

// Each endpoint is ipc://PATH or tcp://127.0.0.1:PORT.
Relay *relay_start(const char *own_endpoint, const char *broker_endpoint);

// Frees the relay, and returns the bytes of both directions.
GBytes *relay_stop(Relay *relay);

bool bytes_contain(GBytes *bytes, const char *text);
