#include "reader_node/report/sections.h"

const char *tone_of(const Dossier *dossier, const bson_t *record) {
    static const char *const TONES[][2] = {{"COMPLETED", "good"},  {"RUNNING", "live"}, {"FAILED", "bad"},
                                           {"INTERRUPTED", "bad"}, {"PAUSED", "held"},  {"STOPPED", "held"}};
    const char *status = dossier_status(dossier, record);
    for (size_t index = 0; index < G_N_ELEMENTS(TONES); index++) {
        if (g_str_equal(status, TONES[index][0])) {
            return TONES[index][1];
        }
    }
    return "idle";
}

void put_status(Page *page, const Dossier *dossier, const bson_t *record) {
    const char *status = shown(page, dossier_status(dossier, record));
    const char *exit_status = shown_field(page, value_of_bson(record), "exit_status");
    put(page, "<span class=\"badge %s\">%s</span>", tone_of(dossier, record), status);
    if (*exit_status && !g_str_equal(status, exit_status)) {
        put(page, " <span class=\"badge idle\">%s</span>",
            g_str_equal(exit_status, "COMPLETED_WITH_SKIPS") ? "WITH SKIPS" : exit_status);
    }
}

void put_error(Page *page, const bson_t *record) {
    const char *error = shown_field(page, value_of_bson(record), "error");
    if (*error) {
        put(page, "<p class=\"error\">%s</p>", error);
    }
}

void put_context(Page *page, const bson_t *record) {
    Value context = record_field(record, "context");
    if (!value_empty(context)) {
        put(page, "<p class=\"aside\">Context: <code>%s</code></p>", shown_value(page, context));
    }
}
