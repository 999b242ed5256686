#include "reader_node/report/axis.h"

constexpr double GAP = 1.5;
constexpr guint MAX_BREAKS = 12;
constexpr double THINNEST_BAR = 0.4;
constexpr int64_t MAX_TICKS = 6;
constexpr double LAST_TICK = 94; // a label further right would leave the chart

static const struct {
    int64_t milliseconds;
    const char *name;
} UNITS[] = {{1, "ms"}, {1000, "s"}, {60'000, "min"}, {3'600'000, "h"}, {86'400'000, "d"}};

Axis axis_over(const GArray *runs) {
    return (Axis){runs, MAX(runs_duration(runs), 1), runs->len > MAX_BREAKS + 1 ? 0 : GAP};
}

static double place_of(const Axis *axis, int64_t elapsed, guint breaks) {
    double room = 100 - axis->gap * (MAX(axis->runs->len, 1) - 1);
    return room * (double)elapsed / (double)axis->duration + axis->gap * breaks;
}

static int64_t elapsed_at(const Axis *axis, int64_t time, guint *breaks) {
    int64_t elapsed = 0;
    for (guint index = 0; index < axis->runs->len && run_at(axis->runs, index)->started_at <= time; index++) {
        const Run *run = run_at(axis->runs, index);
        elapsed += MIN(time, run->ended_at) - run->started_at;
        *breaks = index;
    }
    return elapsed;
}

double axis_place(const Axis *axis, int64_t time) {
    guint breaks = 0;
    int64_t elapsed = elapsed_at(axis, time, &breaks);
    return place_of(axis, elapsed, breaks);
}

int64_t axis_span(const Axis *axis, int64_t from, int64_t to) {
    return elapsed_at(axis, to, &(guint){}) - elapsed_at(axis, from, &(guint){});
}

void axis_put_bar(Page *page, const Axis *axis, const char *tone, int64_t from, int64_t to) {
    double left = MIN(axis_place(axis, from), 100 - THINNEST_BAR);
    put(page, "<rect class=\"%s\" x=\"%.2f%%\" width=\"%.2f%%\" y=\"15%%\" height=\"70%%\">", tone, left,
        MAX(axis_place(axis, to) - left, THINNEST_BAR));
}

void axis_put_breaks(Page *page, const Axis *axis) {
    int64_t elapsed = 0;
    for (guint index = 0; axis->gap > 0 && index + 1 < axis->runs->len; index++) {
        elapsed += run_at(axis->runs, index)->ended_at - run_at(axis->runs, index)->started_at;
        put(page, "<rect class=\"break\" x=\"%.2f%%\" width=\"%.1f%%\" height=\"100%%\"/>",
            place_of(axis, elapsed, index), axis->gap);
    }
}

// 1, 2, 5, 10, 20 and so on.
static int64_t round_stride(int64_t length) {
    for (int64_t decade = 1;; decade *= 10) {
        for (const int64_t *factor = (const int64_t[]){1, 2, 5, 0}; *factor; factor++) {
            if (length < decade * *factor * MAX_TICKS) {
                return decade * *factor;
            }
        }
    }
}

void axis_put_ticks(Page *page, const Axis *axis) {
    size_t unit = 0;
    while (unit + 1 < G_N_ELEMENTS(UNITS) && axis->duration >= UNITS[unit + 1].milliseconds * 2) {
        unit++;
    }
    int64_t stride = round_stride(axis->duration / UNITS[unit].milliseconds) * UNITS[unit].milliseconds;
    put(page, "<span></span><svg class=\"ticks\">");
    int64_t tick = 0;
    int64_t elapsed = 0;
    for (guint index = 0; index < axis->runs->len; index++) {
        elapsed += run_at(axis->runs, index)->ended_at - run_at(axis->runs, index)->started_at;
        for (; tick <= elapsed && place_of(axis, tick, index) <= LAST_TICK; tick += stride) {
            double place = place_of(axis, tick, index);
            put(page, "<line x1=\"%.2f%%\" x2=\"%.2f%%\" y2=\"5\"/>", place, place);
            put(page, "<text x=\"%.2f%%\" y=\"18\">%" PRId64 " %s</text>", place,
                tick / UNITS[unit].milliseconds, UNITS[unit].name);
        }
    }
    put(page, "</svg>\n");
}
