#include "tests/bench/speed.h"

#include "tests/bench/cost.h"

constexpr double MOST_GROWTH = 11;
constexpr double MOST_START_SHARE = 0.05;

typedef struct {
    Entrant entrant;
    GArray *costs; // one for each run
    Cost typical;  // the median of each kind
} Lane;

typedef struct {
    GString *times;
    GString *shares;
} Tables;

static Cost time_run(Track *track, const Race *race, const Contender *contender, int64_t entries) {
    track_prepare(track, race, contender, (LedgerShape){.entries = entries, .form = race->form});
    Cost cost = cost_of_run(track, race, contender->command);
    g_printerr("%s, %" PRId64 " entries: %s took %.3f s, %.2f s of CPU and %.0f MiB\n", race->name, entries,
               contender->name, cost.of[COST_SECONDS], cost.of[COST_CPU_SECONDS], cost.of[COST_PEAK_MIB]);
    track_check(track, race, contender);
    return cost;
}

static int by_value(const void *left, const void *right) {
    double difference = *(const double *)left - *(const double *)right;
    return (difference > 0) - (difference < 0);
}

double median(GArray *seconds) {
    g_array_sort(seconds, by_value);
    unsigned count = seconds->len;
    return (g_array_index(seconds, double, (count - 1) / 2) + g_array_index(seconds, double, count / 2)) / 2;
}

static Cost median_cost(const GArray *costs) {
    Cost typical;
    for (int kind = 0; kind < COST_KINDS; kind++) {
        g_autoptr(GArray) values = g_array_new(false, false, sizeof(double));
        for (unsigned run = 0; run < costs->len; run++) {
            g_array_append_val(values, g_array_index(costs, Cost, run).of[kind]);
        }
        typical.of[kind] = median(values);
    }
    return typical;
}

// `ours` is 0 if there is nothing to compare with.
static void append_row(GString *table, const Race *race, int64_t entries, Lane lane, double ours) {
    double seconds = lane.typical.of[COST_SECONDS];
    double target = lane.entrant.target;
    g_autoptr(GString) name = g_string_new(lane.entrant.contender->name);
    g_string_replace(name, "|", "\\|", 0);
    g_string_append_printf(table, "| %s | %" PRId64 " | `%s` | %.3f | %.0f | %.2f | %.0f | %.2f | ",
                           race->name, entries, name->str, seconds, (double)entries / seconds,
                           lane.typical.of[COST_CPU_SECONDS], lane.typical.of[COST_PEAK_MIB],
                           lane.typical.of[COST_SERVER_CPU_SECONDS]);
    if (ours > 0) {
        g_string_append_printf(table, "%.2f× ", seconds / ours);
    }
    if (ours > 0 && target > 0) {
        g_string_append_printf(table, "| %.2f× | %s |\n", target,
                               seconds / ours >= target ? "met" : "missed");
    } else {
        g_string_append(table, "| | |\n");
    }
}

// Nothing is appended without a part or a target.
static void append_share(GString *table, const Race *race, const Lane *whole, const Lane *part, CostKind kind,
                         const char *what, double most) {
    if (!part || most <= 0) {
        return;
    }
    double share = part->typical.of[kind] / whole->typical.of[kind];
    g_string_append_printf(table, "| %s | `%s` | %s | %.1f%% | %.0f%% | %s |\n", race->name,
                           whole->entrant.contender->name, what, 100 * share, 100 * most,
                           share <= most ? "met" : "missed");
}

static const Contender *ours_in(const Race *race) {
    return race->ours ? race->ours : &CHUNKLINE;
}

// Or nullptr.
static const Lane *lane_of(const Contender *contender, const Lane *lanes, size_t count) {
    for (size_t i = 0; i < count; i++) {
        if (lanes[i].entrant.contender == contender) {
            return &lanes[i];
        }
    }
    return nullptr;
}

static void append_shares(GString *table, const Race *race, const Lane *lanes, size_t count) {
    const Lane *ours = lane_of(ours_in(race), lanes, count);
    for (const Lane *lane = lanes; lane < lanes + count; lane++) {
        const Contender *peer = lane->entrant.contender;
        append_share(table, race, lane, ours, COST_CPU_SECONDS, "our CPU time, of its", peer->cost_target);
        append_share(table, race, lane, ours, COST_PEAK_MIB, "our peak memory, of its", peer->cost_target);
        append_share(table, race, lane, lane_of(peer->start, lanes, count), COST_SECONDS,
                     "its start, of its time", MOST_START_SHARE);
    }
}

// Chunkline, if chosen, has the first lane.
static size_t line_up(const Race *race, const Choices *choices, Lane lanes[static MAX_PEERS + 1]) {
    size_t count = 0;
    for (size_t i = 0; i <= MAX_PEERS; i++) {
        Entrant entrant = i == 0 ? (Entrant){.contender = ours_in(race)} : race->peers[i - 1];
        if (entrant.contender && chosen(choices->contenders, entrant.contender->name)) {
            lanes[count++] = (Lane){.entrant = entrant, .costs = g_array_new(false, false, sizeof(Cost))};
        }
    }
    return count;
}

// Returns our time, or 0.
static double run_race(Track *track, const Race *race, const Choices *choices, Tables tables) {
    int64_t entries =
        race->entries > 0 ? race->entries : choices->entries * (race->tenfold ? 10 : 1) / MAX(race->fewer, 1);
    Lane lanes[MAX_PEERS + 1];
    size_t count = line_up(race, choices, lanes);
    // Interleaved, and each round starts one lane later, so that a drift of the machine favours nobody.
    for (size_t round = 0; round < (size_t)choices->runs; round++) {
        for (size_t i = 0; i < count; i++) {
            Lane lane = lanes[(round + i) % count];
            Cost cost = time_run(track, race, lane.entrant.contender, entries);
            g_array_append_val(lane.costs, cost);
        }
    }
    double ours = 0;
    for (size_t i = 0; i < count; i++) {
        lanes[i].typical = median_cost(lanes[i].costs);
        append_row(tables.times, race, entries, lanes[i], ours);
        if (lanes[i].entrant.contender == ours_in(race)) {
            ours = lanes[i].typical.of[COST_SECONDS];
        }
        g_array_unref(lanes[i].costs);
    }
    append_shares(tables.shares, race, lanes, count);
    return ours;
}

static void run_chosen(Track *track, const Race *races, const Choices *choices, Tables tables) {
    for (const Race *race = races; race->name; race++) {
        if (chosen(choices->rows, race->name)) {
            run_race(track, race, choices, tables);
        }
    }
}

void measure_speed(Track *track, const Choices *choices, GString *report) {
    if (chosen(choices->contenders, CHUNKLINE.name)) {
        time_run(track, &RACES[0], &CHUNKLINE, 1); // only the first run ever creates the job repository
    }
    g_autoptr(GString) table = g_string_new("");
    g_autoptr(GString) shares = g_string_new("");
    Tables tables = {table, shares};
    g_autoptr(GString) growth = g_string_new("");
    double before = 0;
    const char *before_name = "";
    for (const Race *race = RACES; race->name; race++) {
        double ours = chosen(choices->rows, race->name) ? run_race(track, race, choices, tables) : 0;
        if (race->tenfold && ours > 0 && before > 0) {
            g_string_append_printf(
                growth,
                "\nTen times the entries take `%s` %.1f times as long; the target of at most %.0f is %s.\n",
                before_name, ours / before, MOST_GROWTH, ours / before <= MOST_GROWTH ? "met" : "missed");
        }
        before = ours;
        before_name = race->name;
    }
    run_chosen(track, FILE_RACES, choices, tables);
    run_chosen(track, WIDE_RACES, choices, tables);
    if (table->len > 0) {
        g_string_append_printf(
            report,
            "\nWhole process time, median of %d. The ratio is their time over ours.\n"
            "CPU time and peak resident memory are summed over a contender's processes, without the "
            "server.\n\n"
            "| job | documents | contender | seconds | documents/s | CPU seconds | peak MiB | "
            "server's CPU seconds | ratio | target | |\n"
            "|---|--:|---|--:|--:|--:|--:|--:|--:|--:|---|\n%s%s",
            choices->runs, table->str, growth->str);
    }
    if (shares->len > 0) {
        g_string_append_printf(
            report, "\n| job | peer | measure | share | at most | |\n|---|---|---|--:|--:|---|\n%s",
            shares->str);
    }
}
