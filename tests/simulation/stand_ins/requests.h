// The way to the simulated database and back, and what goes wrong on it.
#pragma once

#include "shared/base/error.h"
#include "tests/simulation/stand_ins/commands.h"

// Returns the reply, or nullptr. After an error, the request may have run, or may run yet.
bson_t *request_send(Request request, Error *error);
