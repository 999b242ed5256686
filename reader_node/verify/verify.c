#include "reader_node/verify/verify.h"

#include "reader_node/step/chunk_step.h"
#include "reader_node/verify/disturbance.h"
#include "reader_node/verify/rounds.h"
#include "shared/base/clock.h"

typedef enum {
    STEP_EQUAL,
    STEP_DIFFERENT,
    STEP_UNJUDGED,
    STEP_VERDICTS,
} StepVerdict;

static StepVerdict decline(const LogScope *scope, const char *reason) {
    LOG_WARNING_EVENT("verify.unjudged", scope, BCON_NEW("reason", BCON_UTF8(reason)),
                      "cannot judge the step `%s`: %s", scope->step, reason);
    return STEP_UNJUDGED;
}

static const char *left_unchecked(const Subject *subject) {
    if (step_writes_file(subject->step)) {
        return "; the records' order is not checked";
    }
    if (subject->step->mode == WRITE_DELETE) {
        return "; whether other documents were deleted too is not checked";
    }
    return subject->owns_target ? ""
                                : "; documents with other keys are not checked, as this step is not known to "
                                  "be the target's only writer";
}

static void log_verdict(const Subject *subject, const Findings *findings, int64_t milliseconds) {
    bool is_equal = findings_total(findings) == 0;
    bson_t *fields = findings_to_bson(findings);
    BSON_APPEND_BOOL(fields, "whole_target", subject->owns_target);
    BSON_APPEND_DOUBLE(fields, "seconds", (double)milliseconds / 1000);
    g_autofree char *summary = findings_describe(findings);
    int64_t skipped = findings->skipped;
    g_autofree char *skips =
        skipped > 0 ? g_strdup_printf(", without %" PRId64 " skipped items", skipped) : g_strdup("");
    log_event(is_equal ? LOG_LEVEL_INFO : LOG_LEVEL_ERROR, is_equal ? "verify.equal" : "verify.different",
              &subject->scope, fields, "%s in %" PRId64 " results%s%s", is_equal ? "no difference" : summary,
              (int64_t)findings->results, skips, left_unchecked(subject));
}

// Items that have left the source cause no finding where the target is shared. nullptr if the counts agree.
static char *describe_drift(const Subject *subject, int64_t results) {
    Counts counts = counts_from(value_field(value_of_bson(subject->record), "counts"));
    int64_t before = counts.written + counts.unchanged;
    return has_status(subject->record, STATUS_COMPLETED) && before != results
               ? g_strdup_printf("the run had %" PRId64 " results, and there are %" PRId64 " now", before,
                                 results)
               : nullptr;
}

static StepVerdict verify_step(const Standing *standing, size_t index, LogScope scope) {
    int64_t started_at = clock_ms();
    Error error = {};
    g_auto(Subject) subject = {.standing = standing, .scope = scope};
    if (!subject_open(&subject, index, &error)) {
        return decline(&scope, error.message);
    }
    g_autofree char *description = chunk_step_describe(subject.step);
    LOG_EVENT("verify.started", &scope, nullptr, "checking the %s", description);
    g_autofree char *disturbance = disturbance_find(&subject);
    Findings findings = {
        .step = scope.step, .is_silent = disturbance, .spare_skips = subject_unstored_skips(&subject)};
    if (!rounds_run(&subject, &findings, &error)) {
        return decline(&scope, error.message);
    }
    g_autofree char *summary = findings_describe(&findings);
    g_autofree char *drift = describe_drift(&subject, findings.results);
    if (disturbance && (*summary || drift)) {
        g_autofree char *reason = g_strdup_printf("%s, which may explain what differs (%s)", disturbance,
                                                  *summary ? summary : drift);
        return decline(&scope, reason);
    }
    if (drift) {
        LOG_WARNING_EVENT("verify.changed", &scope, nullptr, "the source or the step has changed: %s", drift);
    }
    log_verdict(&subject, &findings, clock_ms() - started_at);
    return findings_total(&findings) == 0 ? STEP_EQUAL : STEP_DIFFERENT;
}

// Why the step has no results to compare, or nullptr.
static const char *reason_to_pass(const Standing *standing, size_t index) {
    if (job_step(standing->execution->job, index)->kind == STEP_TASK) {
        return "what a task does is not checked";
    }
    return has_status(standing->execution->newest, STATUS_COMPLETED) &&
                   bson_empty(standing_record(standing, index))
               ? "the flow has passed it by"
               : nullptr;
}

static void warn_of_instance(const Execution *execution, const LogScope *scope) {
    if (!execution->instance) {
        LOG_WARNING_EVENT("verify.unfinished", scope, nullptr,
                          "the repository knows no run of %s with these parameters", scope->job);
    } else if (!has_status(execution->newest, STATUS_COMPLETED)) {
        LOG_WARNING_EVENT("verify.unfinished", scope, nullptr,
                          "instance %s has not completed, so its targets may lack results", scope->instance);
    }
}

static ExitCode finish(const LogScope *scope, const int verdicts[static STEP_VERDICTS]) {
    int equal = verdicts[STEP_EQUAL];
    int different = verdicts[STEP_DIFFERENT];
    int unjudged = verdicts[STEP_UNJUDGED];
    bool is_success = equal > 0 && different + unjudged == 0;
    log_event(is_success ? LOG_LEVEL_INFO : LOG_LEVEL_ERROR, "verify.finished", scope,
              BCON_NEW("equal_steps", BCON_INT32(equal), "different_steps", BCON_INT32(different),
                       "unjudged_steps", BCON_INT32(unjudged)),
              "%s: %d equal, %d different, %d that cannot be judged",
              equal + different + unjudged > 0 ? "steps" : "no step has results to compare", equal, different,
              unjudged);
    if (different > 0) {
        return EXIT_FAILED;
    }
    return is_success ? EXIT_COMPLETED : EXIT_USAGE;
}

ExitCode verify_job(const Settings *settings, const Job *job, const char *only) {
    Error error = {};
    g_autoptr(Execution) execution = execution_new(settings, job, &error);
    g_autoptr(Standing) standing =
        execution ? standing_read(execution, execution->instance, &error) : nullptr;
    if (!standing || (execution->instance && !step_records_check_formats(execution, &error))) {
        // Exit 1 would say that something differs.
        startup_failed(&error);
        return EXIT_USAGE;
    }
    execution->created_at = value_integer(value_field(value_of_bson(execution->newest), "created_at"));
    LogScope scope = {.job = job_name(job), .instance = execution->instance};
    warn_of_instance(execution, &scope);
    int verdicts[STEP_VERDICTS] = {};
    for (size_t index = 0; index < job_step_count(job); index++) {
        const FlowStep *step = job_step(job, index);
        if (only && !g_str_equal(only, step->name)) {
            continue;
        }
        LogScope of_step = {.job = scope.job, .instance = scope.instance, .step = step->name};
        const char *reason = reason_to_pass(standing, index);
        if (reason) {
            LOG_EVENT("verify.passed_over", &of_step, nullptr, "passing over `%s`: %s", step->name, reason);
        } else if (step->kind == STEP_CHUNK) {
            verdicts[verify_step(standing, index, of_step)]++;
        }
    }
    return finish(&scope, verdicts);
}
