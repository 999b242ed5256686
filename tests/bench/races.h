// What the benchmark measures. A race is one job, done by Chunkline and by each of its peers.
#pragma once

#include "tests/support/ledger.h"

typedef struct Contender {
    const char *name;
    // For bash, in tests/bench, with the server in $URI. It turns bench.source into bench.target,
    // with $FILE in place of the one in an import, and of the other in an export.
    const char *command;
    enum {
        GIVES_RESULTS,
        GIVES_COPY, // it can only copy, so its output is compared with the source as it is
        GIVES_NOTHING,
    } output;
    bool starts_clean;  // the race's `preparation` is not for it
    const char *set_up; // a command that must have run once, untimed; or nullptr
    double cost_target; // the most of its CPU time, and of its peak memory, that we should take; 0 for none
    const struct Contender
        *start; // the same with nothing to do, which should take little of its time; or nullptr
} Contender;

typedef struct {
    const Contender *contender;
    double target; // the least that its time divided by ours should be; 0 for none
} Entrant;

constexpr size_t MAX_PEERS = 12;

typedef struct {
    const char *name;
    const char *job;         // Chunkline's job file
    const Contender *ours;   // nullptr for CHUNKLINE
    const char *stages;      // the same work as the server's own stages, which give the expected output
    const char *preparation; // stages on the source that the server runs before each run, untimed; or nullptr
    int64_t entries;         // 0 for the size that the user chose
    bool tenfold;            // ten times that size; in RACES, the race before it is the same at that size
    int64_t fewer;           // that size is divided by this, for large entries; or 0
    LedgerForm form;
    const char *indexes;      // of a live target, as for createIndexes; or nullptr
    bool live_target;         // the target exists, and is empty; else it is absent
    const char *input;        // an import's: the command that makes $FILE from the source, untimed
    const char *read_back;    // an export's: the command that makes the target from $FILE, untimed
    const char *levelling;    // stages that rid the target of what may differ, such as ids; or nullptr
    Entrant peers[MAX_PEERS]; // up to the first with no contender
} Race;

// Each ends with a race that has no name.
extern const Race RACES[];
extern const Race FILE_RACES[];
extern const Race WIDE_RACES[];

// One of either list must have that name.
const Race *race_named(const char *name);

// A job whose nodes' memory is measured.
typedef struct {
    const char *race;
    int64_t scale; // times the size that the user chose
    const char
        *slice;   // if the server would take too long for all: an account, whose results alone are compared
    int32_t days; // 0 for a year
} Weighing;

// Ends with one that has no race.
extern const Weighing WEIGHINGS[];

extern const Contender CHUNKLINE;
extern const Contender SPRING;
extern const Contender SPRING_RAW;
extern const Contender SPRING_DEFAULT_WRITER;
extern const Contender FLOOR_NATURAL;
extern const Contender RECEIPTS_NATURAL;
extern const Contender OUT;
extern const Contender MERGE;
extern const Contender PER_DAY;
extern const Contender SCAN;
extern const Contender SPRING_STATISTICS;

extern const char SET_STATUS[];
extern const char DAILY_TOTALS[];
