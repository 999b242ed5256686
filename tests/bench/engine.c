#include "tests/bench/engine.h"

#include "tests/bench/speed.h"
#include "tests/support/give_up.h"

constexpr int64_t CHUNKS = 4000; // of 1 MiB
constexpr double LEAST_SHARE = 0.7;

typedef struct {
    const char *middle;
    const char *far_end;
    const char *counting_end; // it prints the bytes that arrived
} Route;

static const Route ENGINE = {"chunkline-broker", "engine worker", "engine reader"};
static const Route PROXY = {"engine proxy 0", "engine push", "engine pull"};

static Process *start(const Track *track, const char *program, bool takes_count) {
    g_autofree char *count = g_strdup_printf("%" PRId64, CHUNKS);
    g_autofree char *command = g_strjoin(" ", "exec", program, takes_count ? count : nullptr, nullptr);
    return track_start(track, &(Race){.job = "", .stages = ""}, command);
}

static double mebibytes_a_second(const Track *track, Route route) {
    g_autoptr(GTimer) timer = g_timer_new();
    g_autoptr(Process) middle = start(track, route.middle, false);
    g_autoptr(Process) far_end = start(track, route.far_end, true);
    g_autoptr(Process) counting_end = start(track, route.counting_end, true);
    track_finish(counting_end);
    double seconds = g_timer_elapsed(timer, nullptr);
    if (g_ascii_strtoll(process_output(counting_end), nullptr, 10) != CHUNKS << 20) {
        give_up("`%s` counted %s bytes", route.counting_end, process_output(counting_end));
    }
    process_stop(far_end, SIGTERM);
    process_stop(middle, SIGTERM);
    return CHUNKS / seconds;
}

void measure_engine(Track *track, const Choices *choices, GString *report) {
    if (!chosen(choices->rows, "engine")) {
        return;
    }
    g_autoptr(GArray) ours = g_array_new(false, false, sizeof(double));
    g_autoptr(GArray) bare = g_array_new(false, false, sizeof(double));
    for (int run = 0; run < choices->runs; run++) {
        double rates[] = {mebibytes_a_second(track, ENGINE), mebibytes_a_second(track, PROXY)};
        g_array_append_val(ours, rates[0]);
        g_array_append_val(bare, rates[1]);
    }
    double share = median(ours) / median(bare);
    g_string_append_printf(
        report,
        "\nChunks of 1 MiB from a generator to a sink that discards, median of %d.\n\n"
        "| the engine, MiB/s | a bare proxy, MiB/s | share | target | |\n|--:|--:|--:|--:|---|\n"
        "| %.0f | %.0f | %.0f%% | %.0f%% | %s |\n",
        choices->runs, median(ours), median(bare), 100 * share, 100 * LEAST_SHARE,
        share >= LEAST_SHARE ? "met" : "missed");
}
