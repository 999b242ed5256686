#include "tests/bench/memory.h"

#include "tests/bench/weighing.h"

constexpr double LIMIT_MIB = 128;

static bool is_chosen(const Choices *choices, const Weighing *weighing) {
    g_autofree char *row = g_strconcat("memory-", weighing->race, nullptr);
    return (chosen(choices->rows, "memory") || chosen(choices->rows, row)) &&
           chosen(choices->contenders, CHUNKLINE.name);
}

void measure_memory(Track *track, const Choices *choices, GString *report) {
    g_autoptr(GString) table = g_string_new("");
    for (const Weighing *weighing = WEIGHINGS; weighing->race; weighing++) {
        if (!is_chosen(choices, weighing)) {
            continue;
        }
        LedgerShape shape = {.entries = choices->entries * weighing->scale, .days = weighing->days};
        Weights weights = weigh(track, race_named(weighing->race), shape, weighing->slice);
        const double *peaks = weights.mebibytes;
        const double *cpu = weights.cpu_seconds;
        g_string_append_printf(
            table, "| %s | %" PRId64 " | %d | %.0f | %.0f | %.0f | under %.0f | %s | %.2f | %.2f | %.2f |\n",
            weighing->race, shape.entries, shape.days ? shape.days : LEDGER_DAYS, peaks[READER],
            peaks[BROKER], peaks[WORKER], LIMIT_MIB,
            MAX(MAX(peaks[READER], peaks[BROKER]), peaks[WORKER]) < LIMIT_MIB ? "met" : "missed", cpu[READER],
            cpu[BROKER], cpu[WORKER]);
    }
    if (table->len > 0) {
        g_string_append_printf(
            report,
            "\nPeak resident MiB, and CPU seconds for a million documents, at default settings.\n\n"
            "| job | documents | days | reader | broker | worker | target | | reader's CPU | broker's | "
            "worker's |\n"
            "|---|--:|--:|--:|--:|--:|--:|---|--:|--:|--:|\n%s",
            table->str);
    }
}
