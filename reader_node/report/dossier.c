#include "reader_node/report/dossier.h"

#include "reader_node/repository/history.h"
#include "reader_node/repository/samples.h"
#include "reader_node/repository/step_record.h"
#include "shared/base/clock.h"

// Each may have a context of 1 MiB, which the page does not show.
static GPtrArray *read_runs(Collection collection, const char *instance, Error *error) {
    return store_find(
        collection, filter_id_prefix("instance", instance),
        BCON_NEW("sort", "{", "_id", BCON_INT32(1), "}", "projection", "{", "context", BCON_BOOL(false), "}"),
        error);
}

static Run run_of(const Dossier *dossier, const bson_t *record, int64_t number) {
    Run run = {record, value_integer(record_field(record, "_id.term")), number,
               value_integer(record_field(record, "started_at")),
               value_integer(record_field(record, "ended_at"))};
    bool is_running = g_str_equal(dossier_status(dossier, record), "RUNNING");
    run.ended_at = MAX(is_running ? dossier->now : run.ended_at, run.started_at);
    return run;
}

static int compare_terms(const void *term, const void *run) {
    int64_t one = *(const int64_t *)term;
    int64_t other = ((const Run *)run)->term;
    return (one > other) - (one < other);
}

static Run *execution_of(const Dossier *dossier, int64_t term) {
    const GArray *runs = dossier->executions;
    return runs->len ? bsearch(&term, runs->data, runs->len, sizeof(Run), compare_terms) : nullptr;
}

// An execution that was cut off lasts until the last thing that it is known to have done.
static void note_sign_of_life(const Dossier *dossier, int64_t term, int64_t at) {
    Run *execution = execution_of(dossier, term);
    if (execution && has_status(execution->record, STATUS_STARTED)) {
        execution->ended_at = MAX(execution->ended_at, at);
    }
}

static void story_destroy(void *pointer) {
    StepStory *step = pointer;
    g_array_unref(step->runs);
    g_array_unref(step->samples);
    g_free(step);
}

static void add_step(Dossier *dossier, const bson_t *record) {
    StepStory *step = g_new(StepStory, 1);
    *step = (StepStory){step_record_name(record), record, g_array_new(false, false, sizeof(Run)),
                        samples_from(record)};
    g_ptr_array_add(dossier->steps, step);
    g_hash_table_insert(dossier->steps_by_name, (char *)step->name, step);
    // What amends a step that has ended changes its term, but not this time.
    if (has_status(record, STATUS_STARTED)) {
        note_sign_of_life(dossier, value_integer(record_field(record, "term")),
                          value_integer(record_field(record, "ran_at")));
    }
    for (guint index = 0; index < step->samples->len; index++) {
        Sample sample = sample_at(step->samples, index);
        note_sign_of_life(dossier, sample.term, sample.at);
    }
}

static void add_run(const Dossier *dossier, const bson_t *record) {
    StepStory *step = g_hash_table_lookup(dossier->steps_by_name, step_record_name(record));
    const Run *execution = execution_of(dossier, value_integer(record_field(record, "_id.term")));
    if (step && execution && bson_has_field(record, "started_at")) {
        Run run = run_of(dossier, record, execution->number);
        g_array_append_val(step->runs, run);
        note_sign_of_life(dossier, run.term, run.ended_at);
    }
}

static void end_open_runs(const Dossier *dossier, const StepStory *step) {
    for (guint index = 0; index < step->runs->len; index++) {
        Run *run = run_at(step->runs, index);
        if (has_status(run->record, STATUS_STARTED)) {
            run->ended_at = run_at(dossier->executions, (guint)run->number - 1)->ended_at;
        }
    }
}

static int64_t first_start(const void *entry) {
    const StepStory *step = *(const StepStory *const *)entry;
    return step->runs->len ? run_at(step->runs, 0)->started_at : INT64_MAX;
}

static int compare_starts(const void *one, const void *other) {
    return (first_start(one) > first_start(other)) - (first_start(one) < first_start(other));
}

static void arrange(Dossier *dossier) {
    for (guint index = 0; index < dossier->execution_records->len; index++) {
        Run run = run_of(dossier, dossier->execution_records->pdata[index], index + 1);
        g_array_append_val(dossier->executions, run);
    }
    for (guint index = 0; index < dossier->step_records->len; index++) {
        add_step(dossier, dossier->step_records->pdata[index]);
    }
    for (guint index = 0; index < dossier->run_records->len; index++) {
        add_run(dossier, dossier->run_records->pdata[index]);
    }
    for (guint index = 0; index < dossier->steps->len; index++) {
        end_open_runs(dossier, dossier->steps->pdata[index]);
    }
    g_ptr_array_sort(dossier->steps, compare_starts);
}

static bool read_records(Dossier *dossier, Error *error) {
    const Execution *visit = dossier->visit;
    const Repository *repository = &visit->repository;
    dossier->live_term = history_live_term(repository, visit->newest, error);
    dossier->step_records = dossier->live_term >= 0 ? step_records_read(visit, error) : nullptr;
    dossier->execution_records =
        dossier->step_records ? read_runs(repository->executions, visit->instance, error) : nullptr;
    dossier->run_records =
        dossier->execution_records ? read_runs(repository->step_executions, visit->instance, error) : nullptr;
    return dossier->run_records;
}

Dossier *dossier_read(const Execution *visit, Error *error) {
    Dossier *dossier = g_new(Dossier, 1);
    *dossier = (Dossier){.visit = visit,
                         .executions = g_array_new(false, false, sizeof(Run)),
                         .steps = g_ptr_array_new_with_free_func(story_destroy),
                         .steps_by_name = g_hash_table_new(g_str_hash, g_str_equal)};
    if (!read_records(dossier, error)) {
        dossier_destroy(dossier);
        return nullptr;
    }
    dossier->now = wall_clock_ms();
    arrange(dossier);
    return dossier;
}

void dossier_destroy(Dossier *dossier) {
    g_array_unref(dossier->executions);
    g_ptr_array_unref(dossier->steps);
    g_hash_table_unref(dossier->steps_by_name);
    g_clear_pointer(&dossier->step_records, g_ptr_array_unref);
    g_clear_pointer(&dossier->execution_records, g_ptr_array_unref);
    g_clear_pointer(&dossier->run_records, g_ptr_array_unref);
    g_free(dossier);
}

const char *dossier_status(const Dossier *dossier, const bson_t *record) {
    const char *status = history_status(record, dossier->live_term);
    // A step that is begun afresh has no status for a moment.
    return history_step_is_paused(value_of_bson(record)) ? "PAUSED" : status ? status : "INTERRUPTED";
}

int64_t runs_duration(const GArray *runs) {
    int64_t sum = 0;
    for (guint index = 0; index < runs->len; index++) {
        sum += run_at(runs, index)->ended_at - run_at(runs, index)->started_at;
    }
    return sum;
}
