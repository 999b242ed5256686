// What the user has asked the benchmark for, in environment variables.
#pragma once

#include <stdint.h>

typedef struct {
    int64_t entries; // BENCH_ENTRIES, 1000000: the ledger's size; memory is also taken at ten times it
    int runs;        // BENCH_RUNS, 3: how many runs give each median
    const char
        *rows; // BENCH_ROWS, *: patterns for RACE, `engine`, `flow-*`, `verify-RACE`, `memory`, `memory-RACE`
    const char *contenders; // BENCH_CONTENDERS, *: patterns for the contenders' names
    int64_t scale;          // BENCH_SCALE, none: the rows `scale-RACE` run with this many times the entries
} Choices;

Choices choices_from_environment(void);

// Whether the name matches one of the patterns, which have commas between them: "chunkline,floor*".
bool chosen(const char *patterns, const char *name);
