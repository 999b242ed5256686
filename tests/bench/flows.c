#include "tests/bench/flows.h"

#include "tests/bench/speed.h"
#include "tests/support/driver.h"
#include "tests/support/events.h"
#include "tests/support/files.h"
#include "tests/support/give_up.h"
#include "tests/support/testing.h"

constexpr int STEPS = 100;
constexpr int BARE_WRITES = 500;
constexpr double MOST_WRITES_A_STEP = 10;

typedef struct {
    const char *name;
    const char *step;
} Flow;

static const Flow FLOWS[] = {
    {"flow-tasklets", "task: {lua: 'function execute(ctx) end'}"},
    {"flow-chunks", "read: {collection: bench.empty}, write: {collection: bench.target}"},
};

static char *write_job(const Track *track, Flow flow) {
    g_autoptr(GString) text = g_string_new("");
    g_string_printf(text, "job: bench-%s\nsteps:\n", flow.name);
    for (int step = 0; step < STEPS; step++) {
        g_string_append_printf(text, "  - {name: step-%d, %s}\n", step, flow.step);
    }
    return file_put(track->folder, "flow.yaml", text->str);
}

static double time_step(const Track *track, const char *job) {
    g_autoptr(GTimer) timer = g_timer_new();
    g_autoptr(Process) process = track_start(track, &(Race){.job = job, .stages = ""}, CHUNKLINE.command);
    track_finish(process);
    double seconds = g_timer_elapsed(timer, nullptr);
    if (event_count(process, "step.finished") != STEPS) {
        give_up("%sThe flow did not run its %d steps.", process_log(process), STEPS);
    }
    return seconds / STEPS;
}

static double time_bare_write(const Track *track) {
    g_autoptr(bson_t) insert =
        json("{'insert': 'receipts', 'documents': [{}], 'writeConcern': {'w': 'majority', 'j': true}}");
    g_autoptr(GTimer) timer = g_timer_new();
    for (int i = 0; i < BARE_WRITES; i++) {
        bson_error_t error;
        if (!mongoc_database_write_command_with_opts(track->db, insert, nullptr, nullptr, &error)) {
            give_up("%s", error.message);
        }
    }
    return g_timer_elapsed(timer, nullptr) / BARE_WRITES;
}

static void run_flow(Track *track, Flow flow, int runs, GString *table) {
    g_autofree char *job = write_job(track, flow);
    g_autoptr(GArray) steps = g_array_new(false, false, sizeof(double));
    g_autoptr(GArray) writes = g_array_new(false, false, sizeof(double));
    db_do(track->db, "{'create': 'empty'}");
    for (int run = 0; run < runs; run++) {
        track_prepare(track, &(Race){.live_target = true}, &CHUNKLINE, (LedgerShape){.entries = 1});
        double step = time_step(track, job);
        double write = time_bare_write(track);
        g_printerr("%s: a step took %.2f ms, a bare write %.2f ms\n", flow.name, step * 1000, write * 1000);
        g_array_append_val(steps, step);
        g_array_append_val(writes, write);
    }
    double ratio = median(steps) / median(writes);
    g_string_append_printf(table, "| %s | %d | %.2f | %.2f | %.1f | at most %.0f | %s |\n", flow.name, STEPS,
                           median(steps) * 1000, median(writes) * 1000, ratio, MOST_WRITES_A_STEP,
                           ratio <= MOST_WRITES_A_STEP ? "met" : "missed");
}

void measure_flows(Track *track, const Choices *choices, GString *report) {
    g_autoptr(GString) table = g_string_new("");
    for (size_t i = 0; i < G_N_ELEMENTS(FLOWS); i++) {
        if (chosen(choices->rows, FLOWS[i].name) && chosen(choices->contenders, CHUNKLINE.name)) {
            run_flow(track, FLOWS[i], choices->runs, table);
        }
    }
    if (table->len > 0) {
        g_string_append_printf(
            report,
            "\nWhole process time over the steps, median of %d. A bare write is one journaled majority "
            "insert.\n\n"
            "| job | steps | ms a step | ms a bare write | bare writes a step | target | |\n"
            "|---|--:|--:|--:|--:|--:|---|\n%s",
            choices->runs, table->str);
    }
}
