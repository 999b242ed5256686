#include "reader_node/report/sections.h"

static const char *const ADVICE[][2] = {
    {"RUNNING", "It is running, so the figures are those of its last checkpoint."},
    {"FAILED", "Once the cause is mended, the same command resumes it."},
    {"INTERRUPTED", "Its reader has died or is cut off. The same command resumes it."},
    {"STOPPED", "The same command resumes it."},
    {"PAUSED", "It is paused for approval. Once that is given, the same command goes on."},
    {"ABANDONED", "It will not be resumed."},
};

static void put_tile(Page *page, const char *name, const char *figure) {
    put(page, "<div><dt>%s</dt><dd>%s</dd></div>", name, figure);
}

static void put_tiles(Page *page, const Dossier *dossier) {
    Counts sum = {};
    for (guint index = 0; index < dossier->step_records->len; index++) {
        Counts counts = counts_from(record_field(dossier->step_records->pdata[index], "counts"));
        counts_add(&sum, &counts);
    }
    put(page, "<dl class=\"tiles\">");
    put_tile(page, "Read", shown_number(page, sum.read));
    put_tile(page, "Written", shown_number(page, sum.written));
    if (sum.unchanged > 0) {
        put_tile(page, "Unchanged", shown_number(page, sum.unchanged));
    }
    put_tile(page, "Filtered", shown_number(page, sum.filtered));
    put_tile(page, "Skipped", shown_number(page, counts_skipped(&sum)));
    put_tile(page, "Running time", shown_duration(page, runs_duration(dossier->executions)));
    put_tile(page, "Executions", shown_number(page, dossier->executions->len));
    put(page, "</dl>\n");
}

static void put_parameters(Page *page, Value parameters) {
    put(page, "<p class=\"parameters\">");
    FOR_EACH_FIELD (parameter, parameters) {
        put(page, "<code>%s = %s</code> ", shown(page, parameter.name), shown_value(page, parameter.value));
    }
    put(page, "</p>");
}

void put_summary(Page *page, const Dossier *dossier) {
    const bson_t *instance = dossier->visit->newest;
    put(page, "<header><h1>%s</h1> ", shown_field(page, value_of_bson(instance), "job"));
    put_status(page, dossier, instance);
    put(page,
        "<p class=\"aside\">Instance <code>%s</code>, created <time>%s</time>, as of <time>%s</time>. "
        "Times are in UTC.</p>",
        shown(page, dossier->visit->instance), shown_time(page, dossier->visit->created_at),
        shown_time(page, dossier->now));
    put_parameters(page, record_field(instance, "parameters"));
    put_context(page, instance);
    put_error(page, instance);
    for (size_t index = 0; index < G_N_ELEMENTS(ADVICE); index++) {
        if (g_str_equal(dossier_status(dossier, instance), ADVICE[index][0])) {
            put(page, "<p>%s</p>", ADVICE[index][1]);
        }
    }
    put_tiles(page, dossier);
    put(page, "</header>\n");
}
