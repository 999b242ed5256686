// The simulated database's commands.
#pragma once

#include "tests/simulation/stand_ins/storage.h"

typedef struct {
    const bson_t *command;
    Transaction *transaction; // or nullptr
    bool durable;
} Request;

// Runs it on the calling fiber, which may have to wait for a lock. A failure's reply has a `code`.
bson_t *command_run(const Request *request);
