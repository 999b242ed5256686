// The server and the folder on which every contender runs, and the untimed work around a run.
#pragma once

#include "tests/bench/races.h"
#include "tests/support/database.h"
#include "tests/support/ledger.h"
#include "tests/support/process.h"

constexpr int LONGEST_RUN_SECONDS = 2 * 60 * 60;

typedef struct {
    char *folder;
    char *file; // $FILE
    mongoc_client_t *client;
    mongoc_database_t *db;
    mongoc_database_t *admin;
    char *source_name;    // under which the source is kept while another is in use
    const char *expected; // the stages whose output for this source is in `expected`
    const char *input;    // the command whose output for this source is in `file`
    const char *set_up;   // the contenders' that ran last
} Track;

Track track_open(void);
void track_close(Track *track);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Track, track_close)

// Leaves the contender set up, a source of that size, no earlier output, and a server with nothing left to
// flush.
void track_prepare(Track *track, const Race *race, const Contender *contender, LedgerShape shape);

// Starts a command for bash, with the variables that a contender's may use.
Process *track_start(const Track *track, const Race *race, const char *command);

// Waits for the process, and gives up with its log unless it succeeds.
void track_finish(Process *process);
void track_finish_with(Process *process, int wanted); // that exit code

// Gives up unless the target is what the contender should have written.
void track_check(Track *track, const Race *race, const Contender *contender);
