// `make bench`: Markdown tables on standard output, progress on standard error. A failed run or a wrong
// output is an error; a missed target is only reported. The files *races.c, engine.c, flows.c and
// verification.c say what runs, choices.h how to pick.
#include "tests/bench/engine.h"
#include "tests/bench/flows.h"
#include "tests/bench/memory.h"
#include "tests/bench/scale.h"
#include "tests/bench/speed.h"
#include "tests/bench/verification.h"
#include "tests/support/give_up.h"

int main(void) {
    Choices choices = choices_from_environment();
    g_auto(Track) track = track_open();
    g_autoptr(GString) report = g_string_new("");
    measure_speed(&track, &choices, report);
    measure_engine(&track, &choices, report);
    measure_flows(&track, &choices, report);
    measure_verification(&track, &choices, report);
    fputs(report->str, stdout); // now, since the memory runs are long
    fflush(stdout);
    size_t printed = report->len;
    measure_memory(&track, &choices, report);
    measure_scale(&track, &choices, report);
    if (report->len == 0) {
        give_up("BENCH_ROWS and BENCH_CONTENDERS leave nothing to measure; see tests/bench/races.c");
    }
    fputs(report->str + printed, stdout);
    return EXIT_SUCCESS;
}
