#include "reader_node/replay/replay.h"

#include "reader_node/replay/correction.h"
#include "reader_node/replay/step_replay.h"
#include "shared/node/log.h"
#include "shared/node/stop.h"
#include "shared/receipt/reject.h"

// A step that has rejects, or the receipts of a replay that was cut off.
typedef struct {
    StepReplay replay;
    bool has_receipts;
    bool admitted;
} Candidate;

typedef struct {
    Execution *execution;
    Job *job;
    LogScope scope;
    GPtrArray *records;
    GPtrArray *candidates;
    int64_t refused;    // steps
    int64_t replayed;   // the same
    int64_t unreadable; // records
    Counts counts;
} Replay;

static void candidate_destroy(Candidate *candidate) {
    g_clear_pointer(&candidate->replay.tickets.target_lease, lease_destroy);
    g_free(candidate->replay.plan);
    g_free(candidate);
}

static void replay_release(Replay *replay) {
    g_ptr_array_unref(replay->candidates);
    g_clear_pointer(&replay->records, g_ptr_array_unref);
    job_destroy(replay->job);
    g_clear_pointer(&replay->execution, execution_destroy);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Replay, replay_release)

// Consumes the filter.
static bool holds_any(Collection collection, bson_t *filter, bool *found, Error *error) {
    g_autoptr(bson_t) first =
        store_find_one(collection, filter, BCON_NEW("projection", "{", "_id", BCON_INT32(1), "}"), error);
    *found = first && !bson_empty(first);
    return first;
}

static bool admit(Replay *replay, Candidate *candidate, Error *error) {
    StepReplay *step = &candidate->replay;
    candidate->admitted = step_replay_admit(step, error);
    // Two steps may rebuild one target.
    g_clear_pointer(&step->tickets.target_lease, lease_destroy);
    if (candidate->admitted) {
        return !step->job || correction_find_step(step->job, step->record, &step->index, error);
    }
    if (error->kind != ERROR_USAGE) {
        return false;
    }
    LogScope scope = {
        .job = replay->scope.job, .instance = replay->scope.instance, .step = step_record_name(step->record)};
    LOG_ERROR_EVENT("replay.refused", &scope, nullptr, "cannot replay the step `%s`: %s", scope.step,
                    error->message);
    replay->refused++;
    return true;
}

static bool look_at(Replay *replay, const bson_t *record, Error *error) {
    if (!step_record_may_have_rejects(record)) {
        return true;
    }
    const Execution *execution = replay->execution;
    const char *name = step_record_name(record);
    const char *database = execution->settings->repository;
    Connection *target = step_record_target(record, error);
    if (!target) {
        return FAIL_WITHIN(error, "step `%s`", name);
    }
    char *plan = g_strjoin("/", "replay", execution->instance, name, nullptr);
    Candidate *candidate = g_new(Candidate, 1);
    *candidate = (Candidate){
        .replay = {
            .execution = execution,
            .record = record,
            .tickets = {.execution = execution, .receipts = receipts_in(target, database), .plan = plan},
            .plan = plan,
            .job = replay->job}};
    g_ptr_array_add(replay->candidates, candidate);
    bool has_rejects = false;
    return holds_any(receipts_in(target, database), filter_id_prefix("plan", plan), &candidate->has_receipts,
                     error) &&
           holds_any(rejects_in(target, database), rejects_of_step(execution->instance, name), &has_rejects,
                     error) &&
           (!has_rejects || admit(replay, candidate, error));
}

// All steps are looked at before any is written, so that a wrong job file changes nothing.
static bool prepare(Replay *replay, Error *error) {
    replay->records = step_records_read(replay->execution, error);
    for (guint index = 0; replay->records && index < replay->records->len; index++) {
        if (!look_at(replay, replay->records->pdata[index], error)) {
            return false;
        }
    }
    return replay->records;
}

// It is admitted again, to hold a rebuild's target from the check to the last write.
static bool feed_and_settle(StepReplay *step, Error *error) {
    bool fed = step_replay_admit(step, error) && step_replay_feed(step, error);
    Error settling = {};
    bool settled = step_replay_settle(step, &settling);
    g_clear_pointer(&step->tickets.target_lease, lease_destroy);
    // A unit's complaint about its receipt is best explained by the takeover that voided it.
    if (!settled && (fed || settling.kind == ERROR_SUPERSEDED)) {
        *error = settling;
    }
    return fed && settled;
}

static bool replay_step(Replay *replay, Candidate *candidate, Error *error) {
    StepReplay *step = &candidate->replay;
    bool done = !candidate->has_receipts || step_replay_settle(step, error);
    if (done && candidate->admitted) {
        // The summary is of this run, which takes again what failed again in the last.
        step->counts = (Counts){};
        done = feed_and_settle(step, error);
    }
    counts_add(&replay->counts, &step->counts);
    replay->unreadable += step->unreadable;
    replay->replayed += candidate->admitted || candidate->has_receipts;
    return done || FAIL_WITHIN(error, "step `%s`", step_record_name(step->record));
}

static ExitCode finish(const Replay *replay, Status status, const Error *error) {
    int64_t again = counts_skipped(&replay->counts);
    bool any_left = again > 0 || replay->refused > 0 || replay->unreadable > 0;
    bson_t *fields = outcome_fields(status, status == STATUS_FAILED ? error->message : nullptr);
    g_autoptr(bson_t) counts = counts_to_bson(&replay->counts);
    bson_concat(fields, counts);
    BSON_APPEND_INT64(fields, "refused_steps", replay->refused);
    g_autofree char *summary = counts_describe(&replay->counts);
    g_autoptr(GString) outlook = g_string_new("");
    if (status != STATUS_COMPLETED) {
        g_string_printf(outlook, "%s%sthe same command goes on",
                        status == STATUS_FAILED ? error->message : "",
                        status == STATUS_FAILED ? ". Nothing is lost; " : "");
    } else if (any_left) {
        g_string_printf(outlook, "%" PRId64 " failed again, and `chunkline rejects %s` lists what is left",
                        again, replay->scope.instance);
        if (replay->unreadable > 0) {
            g_string_append_printf(outlook,
                                   "; records that could not be read (%" PRId64
                                   ") stay, so mend them in a file of their own, and import that",
                                   replay->unreadable);
        }
    } else {
        g_string_assign(outlook, "no skipped item is left");
    }
    bool failed = status == STATUS_FAILED || (status == STATUS_COMPLETED && any_left);
    log_event(failed ? LOG_LEVEL_ERROR : LOG_LEVEL_INFO, "replay.finished", &replay->scope, fields,
              "replay %s (%s): %s", status_name(status), summary, outlook->str);
    if (failed) {
        return EXIT_FAILED;
    }
    return status == STATUS_STOPPED ? EXIT_STOPPED : EXIT_COMPLETED;
}

static ExitCode replay_steps(Replay *replay) {
    Error error = {};
    for (guint index = 0; index < replay->candidates->len; index++) {
        if (!replay_step(replay, replay->candidates->pdata[index], &error)) {
            return finish(replay, STATUS_FAILED, &error);
        }
        if (stop_requested()) {
            return finish(replay, STATUS_STOPPED, &error);
        }
    }
    if (replay->replayed > 0) {
        return finish(replay, STATUS_COMPLETED, &error);
    }
    if (replay->refused > 0) {
        return EXIT_USAGE;
    }
    LOG_WARNING_EVENT("replay.refused", &replay->scope, nullptr,
                      "nothing done: instance %s has no skipped items", replay->scope.instance);
    return EXIT_ALREADY_COMPLETED;
}

ExitCode replay_run(const Settings *settings, const char *name, const char *path) {
    Error error = {};
    g_auto(Replay) replay = {.execution = execution_visit(settings, name, &error),
                             .candidates = g_ptr_array_new_with_free_func((GDestroyNotify)candidate_destroy)};
    replay.job = replay.execution && path ? correction_load(replay.execution, path, &error) : nullptr;
    if (!replay.execution || (path && !replay.job) || !step_records_check_formats(replay.execution, &error)) {
        return startup_failed(&error);
    }
    replay.scope = (LogScope){.job = value_text(value_field(value_of_bson(replay.execution->newest), "job")),
                              .instance = replay.execution->instance};
    if (execution_lock_visited(replay.execution, &error)) {
        return prepare(&replay, &error) ? replay_steps(&replay) : startup_failed(&error);
    }
    if (error.kind != ERROR_SUPERSEDED) {
        return startup_failed(&error);
    }
    LOG_WARNING_EVENT("replay.refused", &replay.scope, nullptr,
                      "nothing done: %s is running or replaying %s with these parameters", error.message,
                      replay.scope.job);
    return EXIT_ALREADY_RUNNING;
}
