#include "tests/bench/scale.h"

#include "tests/bench/weighing.h"
#include "tests/support/testing.h"

constexpr double LEAST_RATE_KEPT = 0.8;

static void append_row(GString *table, const Race *race, int64_t entries, Weights weights) {
    g_string_append_printf(table, "| %s | %" PRId64 " | %.1f | %.0f | %.0f | %.0f | %.0f | ", race->name,
                           entries, weights.seconds, (double)entries / weights.seconds,
                           weights.mebibytes[READER], weights.mebibytes[BROKER], weights.mebibytes[WORKER]);
}

static void compare_sizes(Track *track, const Race *race, const Choices *choices, GString *table) {
    int64_t entries = choices->entries * choices->scale;
    Weights usual = weigh(track, race, (LedgerShape){.entries = choices->entries}, nullptr);
    Weights large = weigh(track, race, (LedgerShape){.entries = entries}, "ACC-000007");
    double kept = usual.seconds * (double)choices->scale / large.seconds;
    append_row(table, race, choices->entries, usual);
    g_string_append(table, "| | |\n");
    append_row(table, race, entries, large);
    g_string_append_printf(table, "%.0f%% | %.0f%% | %s |\n", 100 * kept, 100 * LEAST_RATE_KEPT,
                           kept >= LEAST_RATE_KEPT ? "met" : "missed");
}

void measure_scale(Track *track, const Choices *choices, GString *report) {
    g_autoptr(GString) table = g_string_new("");
    for (const char *const *name = WORDS("statistics", "rebuild"); *name && choices->scale > 0; name++) {
        g_autofree char *row = g_strconcat("scale-", *name, nullptr);
        if (chosen(choices->rows, row)) {
            compare_sizes(track, race_named(*name), choices, table);
        }
    }
    if (table->len > 0) {
        g_string_append_printf(
            report,
            "\nSeparate nodes, and their peak resident MiB. One run each.\n\n"
            "| job | documents | seconds | documents/s | reader | broker | worker | rate kept | "
            "target | |\n|---|--:|--:|--:|--:|--:|--:|--:|--:|---|\n%s",
            table->str);
    }
}
