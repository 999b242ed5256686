// The environment. One table drives parsing, `--help` and the page of the docs.
#pragma once

#include "shared/base/error.h"
#include "shared/node/log.h"

typedef enum {
    NODE_BROKER = 1,
    NODE_WORKER = 2,
    NODE_READER = 4,
} Node;

constexpr unsigned ALL_NODES = NODE_BROKER | NODE_WORKER | NODE_READER;

typedef struct {
    const char *repository;
    const char *broker; // nullptr for the user's own socket
    const char *secret;
    const char *job;
    const char *plugins; // a folder, or nullptr
    const char *metrics; // HOST:PORT, or nullptr
    unsigned threads;    // 0 if not set
    int64_t lease_ms;
    size_t memory_bytes;
    bool json_logs;
    LogLevel log_level;
} Settings;

typedef struct {
    const char *name;
    const char *default_text;
    const char *meaning;
    unsigned nodes;
    // Returns what was expected, or nullptr if the text is good. Variables without one are read elsewhere.
    const char *(*parse)(Settings *settings, const char *text);
} Variable;

// Ends with an empty row.
extern const Variable VARIABLES[];

// Sets all that is good even if it fails, so that the failure is logged in the format that was asked for.
bool settings_load(Settings *settings, Node node, Error *error);

// What was last loaded, for code far from `main`.
const Settings *settings_of_process();

bool settings_is_unknown(const char *name);
void settings_warn_of_unknown();
void settings_print_help(Node node);

// The CPUs that this process may use, within its container's quota.
unsigned available_cpus();
