// The instance's rate over time, and under it when each step ran.
#include "reader_node/report/rates.h"
#include "reader_node/report/sections.h"

#include <math.h>

constexpr int HEIGHT = 1000;
constexpr guint MAX_BARS = 20; // of one step

// A round number that is not below the peak, and whose half is whole; or 0 if nothing moved.
static double ceiling_of(const Rates *rates) {
    double peak = 0;
    for (int column = 0; column < RATE_COLUMNS; column++) {
        peak = fmax(peak, fmax(rates->read[column], rates->written[column]));
    }
    double stride = peak > 0 ? 2 * pow(10, floor(log10(peak / 3))) : 1;
    return ceil(peak / stride) * stride;
}

static void put_series(Page *page, const char *name, const double *rates, double ceiling) {
    long level = HEIGHT;
    put(page, "<path class=\"%s\" d=\"M0 %d", name, HEIGHT);
    for (int column = 0; column < RATE_COLUMNS; column++) {
        long next = lround(HEIGHT - rates[column] / ceiling * HEIGHT);
        if (next != level) {
            put(page, "H%dV%ld", column, next);
        }
        level = next;
    }
    put(page, "H%dV%d\"/>", RATE_COLUMNS, HEIGHT);
}

static void put_level(Page *page, double rate) {
    if (rate >= 10) {
        put(page, "<span>%s/s</span>", shown_number(page, llround(rate)));
    } else {
        put(page, "<span>%.2g/s</span>", rate);
    }
}

static void put_plot(Page *page, const Axis *axis, const Rates *rates, double ceiling) {
    put(page, "<div class=\"levels\">");
    put_level(page, ceiling);
    put_level(page, ceiling / 2);
    put_level(page, 0);
    put(page, "</div><svg class=\"plot\" role=\"img\" aria-label=\"Items read and written a second\">"
              "<line x2=\"100%%\"/><line x2=\"100%%\" y1=\"50%%\" y2=\"50%%\"/>");
    put(page, "<svg viewBox=\"0 0 %d %d\" preserveAspectRatio=\"none\">", RATE_COLUMNS, HEIGHT);
    put_series(page, "read", rates->read, ceiling);
    put_series(page, "written", rates->written, ceiling);
    put(page, "</svg>");
    axis_put_breaks(page, axis);
    put(page, "</svg>\n");
}

static void put_step_row(Page *page, const Dossier *dossier, const Axis *axis, const StepStory *step) {
    const GArray *runs = step->runs;
    put(page, "<span>%s</span><svg class=\"lane\">", shown(page, step->name));
    guint first = runs->len - MIN(runs->len, MAX_BARS);
    if (first > 0) {
        axis_put_bar(page, axis, "idle", run_at(runs, 0)->started_at, run_at(runs, first - 1)->ended_at);
        put(page, "<title>%s</title></rect>", shown_count(page, first, "earlier execution"));
    }
    for (guint index = first; index < runs->len; index++) {
        const Run *run = run_at(runs, index);
        axis_put_bar(page, axis, tone_of(dossier, run->record), run->started_at, run->ended_at);
        put(page, "<title>Execution %" PRId64 ": %s, %s from %s</title></rect>", run->number,
            shown(page, dossier_status(dossier, run->record)),
            shown_duration(page, run->ended_at - run->started_at), shown_time(page, run->started_at));
    }
    axis_put_breaks(page, axis);
    put(page, "</svg>\n");
}

void put_throughput(Page *page, const Dossier *dossier) {
    Axis axis = axis_over(dossier->executions);
    Rates rates = {};
    for (guint index = 0; index < dossier->steps->len; index++) {
        rates_add_step(&rates, &axis, dossier->steps->pdata[index]);
    }
    double ceiling = ceiling_of(&rates);
    put(page, "<section id=\"throughput\"><h2>Throughput</h2><p class=\"aside\">");
    if (ceiling > 0) {
        put(page,
            "Items <span class=\"key read\">read</span> and <span class=\"key written\">written</span> a "
            "second, and when each step ran. ");
    } else {
        put(page, "No rate has been recorded. ");
    }
    put(page, "The axis is running time%s.</p><div class=\"chart\">",
        dossier->executions->len > 1 && axis.gap > 0 ? ", with a grey band between executions" : "");
    if (ceiling > 0) {
        put_plot(page, &axis, &rates, ceiling);
    }
    for (guint index = 0; index < dossier->steps->len; index++) {
        put_step_row(page, dossier, &axis, dossier->steps->pdata[index]);
    }
    axis_put_ticks(page, &axis);
    put(page, "</div></section>\n");
}
