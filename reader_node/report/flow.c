// The steps as cards, in the order of the job file, with branches side by side.
#include "reader_node/job/routes.h"
#include "reader_node/report/sections.h"

typedef struct {
    Page *page;
    const Dossier *dossier;
    GHashTable *drawn; // of StepStory
} Drawing;

constexpr int NO_ROUTE = -1;

static void put_sequence(Drawing *drawing, Value steps);

// Its position among the routes, or one past them for the step below.
static int route_taken(Value shape, const bson_t *ending) {
    bool failed = has_status(ending, STATUS_FAILED);
    const char *exit_status = value_text(record_field(ending, "exit_status"));
    if (!exit_status || !(failed || has_status(ending, STATUS_COMPLETED))) {
        return NO_ROUTE;
    }
    int position = 0;
    FOR_EACH_FIELD (route, value_field(shape, "routes")) {
        if (route_matches(value_text(value_field(route.value, "pattern")), exit_status, failed)) {
            return position;
        }
        position++;
    }
    return failed ? NO_ROUTE : position;
}

static void put_route(const Drawing *drawing, Value shape, const StepStory *step, int position,
                      const char *pattern, const char *target) {
    guint executions = drawing->dossier->executions->len;
    const Run *taker = nullptr;
    for (guint index = 0; step && index < step->runs->len; index++) {
        const Run *run = run_at(step->runs, index);
        taker = route_taken(shape, run->record) == position ? run : taker;
    }
    // A later execution has gone on from where these two ended the job.
    bool interrupts = g_str_equal(target, "fail") || g_str_equal(target, "stop");
    bool holds = taker && taker == run_at(step->runs, step->runs->len - 1) &&
                 (!interrupts || taker->number == executions);
    put(drawing->page, "<li class=\"%s\">%s → %s", holds ? "taken" : "untaken", pattern, target);
    if (taker && executions > 1) {
        put(drawing->page, " <small>taken in execution %" PRId64 "</small>", taker->number);
    } else if (taker) {
        put(drawing->page, " <small>taken</small>");
    }
    put(drawing->page, "</li>");
}

static void put_routes(const Drawing *drawing, Value shape, const StepStory *step, Value below) {
    Page *page = drawing->page;
    int position = 0;
    put(page, "<ul class=\"routes\">");
    FOR_EACH_FIELD (route, value_field(shape, "routes")) {
        put_route(drawing, shape, step, position++, shown_field(page, route.value, "pattern"),
                  shown_field(page, route.value, "target"));
    }
    if (value_integer(value_field(shape, "falls_through"))) {
        put_route(drawing, shape, step, position, "otherwise",
                  value_missing(below) ? "end" : shown_field(page, below, "name"));
    }
    put(page, "</ul>");
}

static void put_counts(Page *page, const bson_t *record) {
    static const char *const NAMES[] = {"read",    "written",   "unchanged",  "filtered",
                                        "skipped", "rollbacks", "redelivered"};
    bool has_items = bson_has_field(record, "definition");
    put(page, "<p class=\"counts\">");
    for (size_t index = 0; index < G_N_ELEMENTS(NAMES); index++) {
        int64_t count = value_integer(value_field(record_field(record, "counts"), NAMES[index]));
        if (count != 0 || (has_items && index < 2)) {
            put(page, "<span>%s <b>%s</b></span> ", NAMES[index], shown_number(page, count));
        }
    }
    put(page, "</p>");
}

static void put_pause(Page *page, const Dossier *dossier, const bson_t *record) {
    Value approval = record_field(record, "approved");
    const char *prompt = shown_field(page, value_of_bson(record), "prompt");
    if (*prompt) {
        put(page, "<p><q>%s</q></p>", prompt);
    }
    if (!value_empty(approval)) {
        put(page, "<p class=\"aside\">Approved by %s at <time>%s</time>.</p>",
            shown_field(page, approval, "by"), shown_time(page, value_integer(value_field(approval, "at"))));
    } else if (*prompt && g_str_equal(dossier_status(dossier, dossier->visit->newest), "PAUSED")) {
        put(page, "<p>It waits for <code>chunkline approve %s</code>.</p>",
            shown(page, dossier->visit->instance));
    }
}

static void put_heading(Page *page, const Dossier *dossier, const StepStory *step) {
    put(page, "<div class=\"step %s\"><h3>%s</h3> ", tone_of(dossier, step->record), shown(page, step->name));
    put_status(page, dossier, step->record);
    guint runs = step->runs->len;
    if (runs == 0) {
        return;
    }
    put(page, " <span class=\"aside\">%s", shown_duration(page, runs_duration(step->runs)));
    if (runs > 1) {
        put(page, " in %u executions", runs);
    } else if (dossier->executions->len > 1) {
        put(page, " in execution %" PRId64, run_at(step->runs, 0)->number);
    }
    put(page, "</span>");
}

// The step has a shape, a story or both.
static void put_step(Drawing *drawing, Value shape, const StepStory *step, Value below) {
    Page *page = drawing->page;
    const Dossier *dossier = drawing->dossier;
    put(page, "<li>");
    if (step) {
        g_hash_table_add(drawing->drawn, (void *)step);
        put_heading(page, dossier, step);
    } else {
        put(page, "<div class=\"step unrun\"><h3>%s</h3> <span class=\"badge idle\">NOT RUN</span>",
            shown_field(page, shape, "name"));
    }
    put(page, "<p class=\"aside\">%s</p>", shown_field(page, shape, "about"));
    Value branches = value_field(shape, "branches");
    if (step) {
        put_counts(page, step->record);
        put_pause(page, dossier, step->record);
        put_context(page, step->record);
        put_error(page, step->record);
    }
    if (!value_empty(branches)) {
        put(page, "<div class=\"branches\">");
        FOR_EACH_FIELD (branch, branches) {
            put_sequence(drawing, branch.value);
        }
        put(page, "</div>");
    }
    put(page, "</div>");
    if (!value_empty(value_field(shape, "routes"))) {
        put_routes(drawing, shape, step, below);
    } else if (!value_missing(below)) {
        put(page, "<p class=\"onward\">↓</p>");
    }
    put(page, "</li>\n");
}

static void put_sequence(Drawing *drawing, Value steps) {
    put(drawing->page, "<ol class=\"flow\">\n");
    FOR_EACH_FIELD (entry, steps) {
        Field next = entry;
        const char *name = value_text(value_field(entry.value, "name"));
        put_step(drawing, entry.value, g_hash_table_lookup(drawing->dossier->steps_by_name, name ? name : ""),
                 value_next_field(steps, &next) ? next.value : (Value){});
    }
    put(drawing->page, "</ol>");
}

void put_flow(Page *page, const Dossier *dossier) {
    g_autoptr(GHashTable) drawn = g_hash_table_new(nullptr, nullptr);
    Drawing drawing = {page, dossier, drawn};
    Value shape = record_field(dossier->visit->newest, "flow");
    put(page, "<section id=\"flow\"><h2>Flow</h2>");
    put_sequence(&drawing, shape);
    if (g_hash_table_size(drawn) < dossier->steps->len) {
        put(page, "<p class=\"aside\">%s</p><ol class=\"flow loose\">",
            value_missing(shape) ? "An earlier release ran this instance and did not store its flow. These "
                                   "steps have started, in this order."
                                 : "These steps have run too, but the job no longer has them.");
        for (guint index = 0; index < dossier->steps->len; index++) {
            if (!g_hash_table_contains(drawn, dossier->steps->pdata[index])) {
                put_step(&drawing, (Value){}, dossier->steps->pdata[index], (Value){});
            }
        }
        put(page, "</ol>");
    }
    put(page, "</section>\n");
}
