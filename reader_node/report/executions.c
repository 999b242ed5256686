// Each run of a reader, and why it ended.
#include "reader_node/report/sections.h"

constexpr guint FIRST_SHOWN = 5;
constexpr guint LAST_SHOWN = 25;
constexpr guint NAMED_STEPS = 5;

static const char *const REASONS[][2] = {
    {"INTERRUPTED", "The reader died or was cut off. Its time counts up to its last record."},
    {"STOPPED", "It was stopped by a signal, by `chunkline stop`, or by a route to `stop`."},
    {"PAUSED", "It paused for approval."},
};

static const Run *part_in(const StepStory *step, const Run *execution) {
    for (guint index = 0; index < step->runs->len; index++) {
        if (run_at(step->runs, index)->term == execution->term) {
            return run_at(step->runs, index);
        }
    }
    return nullptr;
}

static void put_steps(Page *page, const Dossier *dossier, const Run *execution, bool completed) {
    guint count = 0;
    for (guint index = 0; index < dossier->steps->len; index++) {
        const StepStory *step = dossier->steps->pdata[index];
        const Run *run = part_in(step, execution);
        if (!run || has_status(run->record, STATUS_COMPLETED) != completed || count++ >= NAMED_STEPS) {
            continue;
        }
        put(page, "%s<b>%s</b>",
            count > 1   ? ", "
            : completed ? "Completed "
                        : "Did not complete ",
            shown(page, step->name));
    }
    if (count > NAMED_STEPS) {
        put(page, " and %u more", count - NAMED_STEPS);
    }
    put(page, "%s", count > 0 ? ". " : "");
}

// A failure that the flow has handled shows nowhere else once the step has run again.
static void put_handled_errors(Page *page, const Dossier *dossier, const Run *execution) {
    g_autoptr(GString) told = g_string_new(value_text(record_field(execution->record, "error")));
    for (guint index = 0, count = 0; index < dossier->steps->len && count < NAMED_STEPS; index++) {
        const Run *run = part_in(dossier->steps->pdata[index], execution);
        const char *error = run ? value_text(record_field(run->record, "error")) : nullptr;
        if (error && !strstr(told->str, error)) {
            put_error(page, run->record);
            g_string_append(told, error);
            count++;
        }
    }
}

static void put_changed_parameters(Page *page, const Run *before, const Run *execution) {
    FOR_EACH_FIELD (parameter, record_field(execution->record, "parameters")) {
        Value earlier = value_field(record_field(before->record, "parameters"), parameter.name);
        if (!value_identical(earlier, parameter.value)) {
            put(page, "Now with <code>%s = %s</code>. ", shown(page, parameter.name),
                shown_value(page, parameter.value));
        }
    }
}

static void put_execution(Page *page, const Dossier *dossier, guint index) {
    const Run *execution = run_at(dossier->executions, index);
    const Run *before = index > 0 ? run_at(dossier->executions, index - 1) : nullptr;
    put(page, "<li class=\"step %s\"><h3>Execution %" PRId64 "</h3> ", tone_of(dossier, execution->record),
        execution->number);
    put_status(page, dossier, execution->record);
    put(page, " <span class=\"aside\">%s</span><p class=\"aside\">Started <time>%s</time> by %s",
        shown_duration(page, execution->ended_at - execution->started_at),
        shown_time(page, execution->started_at),
        shown_field(page, value_of_bson(execution->record), "reader"));
    if (before) {
        put(page, ", %s after the last", shown_duration(page, execution->started_at - before->ended_at));
    }
    put(page, ".</p><p>");
    if (before) {
        put_changed_parameters(page, before, execution);
    }
    put_steps(page, dossier, execution, true);
    if (!g_str_equal(dossier_status(dossier, execution->record), "RUNNING")) {
        put_steps(page, dossier, execution, false);
    }
    for (size_t reason = 0; reason < G_N_ELEMENTS(REASONS); reason++) {
        if (g_str_equal(dossier_status(dossier, execution->record), REASONS[reason][0])) {
            put(page, "%s", REASONS[reason][1]);
        }
    }
    put(page, "</p>");
    put_handled_errors(page, dossier, execution);
    put_error(page, execution->record);
    put(page, "</li>\n");
}

void put_executions(Page *page, const Dossier *dossier) {
    guint all = dossier->executions->len;
    put(page, "<section id=\"executions\"><h2>Executions</h2><ol class=\"flow loose\">");
    for (guint index = 0; index < all; index++) {
        if (index < FIRST_SHOWN || index + LAST_SHOWN >= all) {
            put_execution(page, dossier, index);
        } else if (index == FIRST_SHOWN) {
            put(page,
                "<li class=\"aside\">Left out here: %s. <code>chunkline status %s</code> lists all.</li>",
                shown_count(page, all - FIRST_SHOWN - LAST_SHOWN, "execution"),
                shown(page, dossier->visit->instance));
        }
    }
    put(page, "</ol></section>\n");
}
