// A timeline for each partitioned step. Where partitions outnumber the rows, neighbours share one.
#include "reader_node/report/axis.h"
#include "reader_node/report/sections.h"

constexpr guint MOST_ROWS = 50; // of one step
constexpr guint FEWEST_ROWS = 5;
constexpr guint PAGE_ROWS = 500;
constexpr guint SLOWEST = 5;

// What some neighbouring partitions have done.
typedef struct {
    int64_t started_at; // 0 if none is known to have started
    int64_t ended_at;
    int64_t read;
    guint finished;
} Band;

typedef struct {
    const StepStory *step;
    const GPtrArray *partitions; // of bson_t
    Axis axis;
    const char *unfinished_tone;
} Timeline;

static const char *name_at(Page *page, const Timeline *timeline, guint index) {
    return shown_field(page, value_of_bson(timeline->partitions->pdata[index]), "name");
}

// A reader that is killed may leave a finished partition with no end; it came within that execution.
static int64_t likely_end(const GArray *runs, int64_t started_at, bool finished) {
    guint index = runs->len - 1;
    while (finished && index > 0 && run_at(runs, index)->started_at > started_at) {
        index--;
    }
    return run_at(runs, index)->ended_at;
}

static Band band_of(const Timeline *timeline, guint first, guint end) {
    Band band = {};
    for (guint index = first; index < end; index++) {
        const bson_t *partition = timeline->partitions->pdata[index];
        bool finished = has_status(partition, STATUS_COMPLETED);
        int64_t started_at = value_integer(record_field(partition, "started_at"));
        int64_t ended_at = value_integer(record_field(partition, "ended_at"));
        band.finished += finished;
        band.read += value_integer(record_field(partition, "counts.read"));
        if (started_at) {
            band.started_at = band.started_at ? MIN(band.started_at, started_at) : started_at;
            ended_at = ended_at ? ended_at : likely_end(timeline->step->runs, started_at, finished);
            band.ended_at = MAX(band.ended_at, ended_at);
        }
    }
    return band;
}

static void put_row(Page *page, const Timeline *timeline, guint first, guint end) {
    Band band = band_of(timeline, first, end);
    bool finished = band.finished == end - first;
    put(page, "<span>%s</span><svg class=\"lane\">", name_at(page, timeline, first));
    if (band.started_at) {
        axis_put_bar(page, &timeline->axis, finished ? "good" : timeline->unfinished_tone, band.started_at,
                     band.ended_at);
        put(page, "<title>%s%s%s: %s read in %s%s</title></rect>", name_at(page, timeline, first),
            end - first > 1 ? " to " : "", end - first > 1 ? name_at(page, timeline, end - 1) : "",
            shown_number(page, band.read),
            shown_duration(page, axis_span(&timeline->axis, band.started_at, band.ended_at)),
            finished ? "" : ", unfinished");
    }
    axis_put_breaks(page, &timeline->axis);
    if (!band.started_at && !finished && band.read == 0) {
        put(page, "<text x=\"4\" y=\"11\">to do</text>");
    } else if (!band.started_at) {
        put(page, "<text x=\"4\" y=\"11\">%s, %s read</text>", finished ? "finished, untimed" : "unfinished",
            shown_number(page, band.read));
    }
    put(page, "</svg>\n");
}

typedef struct {
    guint index;
    int64_t duration;
} Timing;

static int slower_first(const void *one, const void *other) {
    int64_t left = ((const Timing *)one)->duration;
    int64_t right = ((const Timing *)other)->duration;
    return (left < right) - (left > right);
}

static void put_slowest(Page *page, const Timeline *timeline) {
    g_autoptr(GArray) timings = g_array_new(false, false, sizeof(Timing));
    for (guint index = 0; index < timeline->partitions->len; index++) {
        Band band = band_of(timeline, index, index + 1);
        if (band.started_at && bson_has_field(timeline->partitions->pdata[index], "ended_at")) {
            Timing timing = {index, axis_span(&timeline->axis, band.started_at, band.ended_at)};
            g_array_append_val(timings, timing);
        }
    }
    if (timings->len <= SLOWEST) {
        return;
    }
    g_array_sort(timings, slower_first);
    put(page, "<p class=\"aside\">The median partition took %s. The slowest:",
        shown_duration(page, g_array_index(timings, Timing, timings->len / 2).duration));
    for (guint place = 0; place < SLOWEST; place++) {
        Timing timing = g_array_index(timings, Timing, place);
        put(page, " <b>%s</b> (%s, %s)%s", name_at(page, timeline, timing.index),
            shown_duration(page, timing.duration),
            shown_count(page, band_of(timeline, timing.index, timing.index + 1).read, "item"),
            place + 1 < SLOWEST ? "," : ".");
    }
    put(page, "</p>");
}

static void put_timeline(Page *page, const Timeline *timeline, guint rows) {
    guint all = timeline->partitions->len;
    guint each = (all + rows - 1) / rows;
    put(page, "<h3>%s</h3><p class=\"aside\">%s of %s finished.", shown(page, timeline->step->name),
        shown_number(page, band_of(timeline, 0, all).finished), shown_count(page, all, "partition"));
    if (each > 1) {
        put(page, " A row spans %s, from the one that it names.", shown_number(page, each));
    }
    put(page, "</p><div class=\"chart dense\">");
    for (guint first = 0; first < all; first += each) {
        put_row(page, timeline, first, MIN(first + each, all));
    }
    axis_put_ticks(page, &timeline->axis);
    put(page, "</div>");
    put_slowest(page, timeline);
}

static bool is_partitioned(const StepStory *step) {
    return step->runs->len > 0 && value_integer(record_field(step->record, "plans.read.complete")) &&
           value_integer(record_field(step->record, "plans.read.partitions")) > 1;
}

static GPtrArray *read_partitions(const Dossier *dossier, const StepStory *step, Error *error) {
    g_autoptr(bson_t) fields =
        BCON_NEW("_id", BCON_BOOL(false), "name", BCON_BOOL(true), "status", BCON_BOOL(true), "started_at",
                 BCON_BOOL(true), "ended_at", BCON_BOOL(true), "counts.read", BCON_BOOL(true));
    return store_find(dossier->visit->repository.partitions,
                      filter_id_prefix("plan", value_text(record_field(step->record, "plans.read.id"))),
                      BCON_NEW("sort", "{", "_id", BCON_INT32(1), "}", "projection", BCON_DOCUMENT(fields)),
                      error);
}

bool put_partitions(Page *page, const Dossier *dossier, Error *error) {
    g_autoptr(GPtrArray) steps = g_ptr_array_new();
    for (guint index = 0; index < dossier->steps->len; index++) {
        if (is_partitioned(dossier->steps->pdata[index])) {
            g_ptr_array_add(steps, dossier->steps->pdata[index]);
        }
    }
    if (steps->len == 0) {
        return true;
    }
    put(page, "<section id=\"partitions\"><h2>Partitions</h2>");
    for (guint index = 0; index < steps->len; index++) {
        const StepStory *step = steps->pdata[index];
        g_autoptr(GPtrArray) partitions = read_partitions(dossier, step, error);
        if (!partitions) {
            return false;
        }
        bool is_running = g_str_equal(dossier_status(dossier, step->record), "RUNNING");
        put_timeline(page, &(Timeline){step, partitions, axis_over(step->runs), is_running ? "live" : "held"},
                     CLAMP(PAGE_ROWS / steps->len, FEWEST_ROWS, MOST_ROWS));
    }
    put(page, "</section>\n");
    return true;
}
