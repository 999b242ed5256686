// What every program does first, and how it ends.
#pragma once

#include "shared/node/settings.h"

#define CHUNKLINE_VERSION "0.3.0"

typedef enum {
    EXIT_COMPLETED = 0,
    EXIT_FAILED = 1,
    EXIT_USAGE = 2,
    EXIT_STOPPED = 3,
    EXIT_ALREADY_COMPLETED = 4,
    EXIT_ALREADY_RUNNING = 5,
} ExitCode;

const char *node_name(Node node);

// Answers --help and --version and exits; so it does for any other argument, as an error.
void startup_answer_options(Node node, const char *summary, int argc, char **argv);

// Reads the environment, and sets up logs and the allocator.
bool startup(Node node, Settings *settings, Error *error);

// Logs an error that ends the program before its work began.
ExitCode startup_failed(const Error *error);
