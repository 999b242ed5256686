#include "tests/bench/choices.h"

#include <glib.h>

#include "tests/support/arguments.h"

static int32_t count_in(const char *variable, int32_t fallback) {
    return argument_count(variable, g_getenv(variable), fallback);
}

static const char *patterns_in(const char *variable) {
    const char *patterns = g_getenv(variable);
    return patterns ? patterns : "*";
}

Choices choices_from_environment(void) {
    return (Choices){
        .entries = count_in("BENCH_ENTRIES", 1'000'000),
        .runs = count_in("BENCH_RUNS", 3),
        .scale = count_in("BENCH_SCALE", 0),
        .rows = patterns_in("BENCH_ROWS"),
        .contenders = patterns_in("BENCH_CONTENDERS"),
    };
}

bool chosen(const char *patterns, const char *name) {
    g_auto(GStrv) list = g_strsplit(patterns, ",", 0);
    for (char **pattern = list; *pattern; pattern++) {
        if (g_pattern_match_simple(*pattern, name)) {
            return true;
        }
    }
    return false;
}
