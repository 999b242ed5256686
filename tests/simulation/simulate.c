// simulate FIRST COUNT        runs seeds, and names those that fail
// simulate FIRST COUNT TEXT   looks for one whose violation has this text
// simulate SEED               traces one
// simulate broker             measures the broker with many workers
#include "tests/simulation/crowd.h"
#include "tests/simulation/simulation.h"
#include "tests/simulation/world/faults.h"

#include <time.h>

constexpr uint64_t MOST_FAILURES = 10;
constexpr uint64_t SEEDS_PER_NOTE = 100'000;

static void print_totals(uint64_t seeds, uint64_t failures, const Totals *totals) {
    printf("%" PRIu64 " seeds, %" PRIu64 " failed, %.2f ms of CPU each\n", seeds, failures,
           (double)clock() * 1000 / CLOCKS_PER_SEC / (double)seeds);
    printf("%12" PRId64 "  steps\n%12" PRId64 "  takeovers\n", totals->steps, totals->takeovers);
    for (Fault fault = 0; fault < FAULT_COUNT; fault++) {
        printf("%12" PRId64 "  %s\n", totals->faults[fault], FAULT_NAMES[fault]);
    }
    printf("The slowest job ended %.1f s after its faults.\n", (double)totals->longest_ending / SECOND);
}

static bool run_seeds(uint64_t first, uint64_t count, bool tracing, const char *wanted) {
    Totals totals = {};
    uint64_t done = 0;
    uint64_t failures = 0;
    while (done < count && failures < (wanted ? 1 : MOST_FAILURES)) {
        uint64_t seed = first + done++;
        g_autofree char *violation = simulation_run((Trial){.seed = seed, .tracing = tracing}, &totals);
        if (violation && (!wanted || strstr(violation, wanted))) {
            failures++;
            printf("seed %" PRIu64 " fails: %s\n", seed, violation);
        }
        if (done % SEEDS_PER_NOTE == 0 && done < count) {
            printf("%" PRIu64 " seeds so far\n", done);
        }
    }
    if (!tracing) {
        print_totals(done, failures, &totals);
    }
    return failures == 0;
}

static void measure_broker() {
    static const struct {
        const char *load;
        uint32_t window_per_worker;
        uint64_t credit;
    } LOADS[] = {{"queues full", 8, 8}, {"credit spent", 8, 1}, {"mostly idle", 0, 8}};
    constexpr uint32_t JOBS = 5;
    puts("load          workers  us/chunk  threads busy  least/most: per worker  per thread  per job");
    for (size_t index = 0; index < G_N_ELEMENTS(LOADS); index++) {
        for (uint32_t workers = 10; workers <= 1000; workers *= 10) {
            uint32_t window = MAX(workers * LOADS[index].window_per_worker, workers / 2) / JOBS;
            CrowdOutcome outcome = crowd_run((Crowd){workers, JOBS, window, LOADS[index].credit, 100'000});
            printf("%-12s  %7u  %8.2f  %11.0f%%  %22.2f  %10.2f  %7.2f\n", LOADS[index].load, workers,
                   outcome.microseconds_per_chunk, outcome.busy * 100, outcome.among_workers,
                   outcome.among_threads, outcome.among_jobs);
        }
    }
}

int main(int count, char **arguments) {
    setlinebuf(stdout);
    if (count == 2 && g_str_equal(arguments[1], "broker")) {
        measure_broker();
        return 0;
    }
    guint64 first = 0;
    guint64 seeds = 1;
    if (count < 2 || count > 4 ||
        !g_ascii_string_to_unsigned(arguments[1], 10, 0, INT64_MAX, &first, nullptr) ||
        (count > 2 && !g_ascii_string_to_unsigned(arguments[2], 10, 1, INT64_MAX, &seeds, nullptr))) {
        fputs("usage: simulate FIRST COUNT [TEXT] | simulate SEED | simulate broker\n", stderr);
        return 2;
    }
    return run_seeds(first, seeds, count == 2, count == 4 ? arguments[3] : nullptr) ? 0 : 1;
}
