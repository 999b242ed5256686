#include "reader_node/flow/outcome.h"

#include "reader_node/script/listeners.h"

void outcome_fail(Outcome *outcome, const Error *cause) {
    if (outcome->status != STATUS_FAILED) {
        outcome->status = STATUS_FAILED;
        outcome->error = *cause;
    }
    outcome->fatal = outcome->fatal || cause->kind == ERROR_SUPERSEDED;
}

static bool is_mixed(Status one, Status other) {
    return one != other && one != STATUS_COMPLETED && other != STATUS_COMPLETED;
}

void outcome_join(Outcome *all, const Outcome *branch) {
    // To move on would leave the stopped branch unfinished for ever.
    all->fatal = all->fatal || branch->fatal || is_mixed(all->status, branch->status);
    all->paused = all->paused || branch->paused;
    all->declared = all->declared || branch->declared;
    if (branch->status == STATUS_FAILED) {
        outcome_fail(all, &branch->error);
    } else if (all->status == STATUS_COMPLETED) {
        all->status = branch->status;
    }
}

bson_t *outcome_to_bson(const Outcome *outcome, const char *own_exit_status, const Counts *counts) {
    const char *message = outcome->status == STATUS_FAILED ? outcome->error.message : nullptr;
    if (outcome->status == STATUS_STOPPED) {
        own_exit_status = outcome->paused ? PAUSED : nullptr;
    }
    return own_exit_status ? outcome_fields_with_exit(outcome->status, own_exit_status, message)
                           : step_outcome_fields(outcome->status, message, counts);
}

char *outcome_describe(const bson_t *fields) {
    const char *status = value_text(value_field(value_of_bson(fields), "status"));
    const char *exit_status = value_text(value_field(value_of_bson(fields), "exit_status"));
    bool plain = !exit_status || g_strcmp0(status, exit_status) == 0 ||
                 g_str_equal(exit_status, "COMPLETED_WITH_SKIPS");
    return plain ? g_strdup(status) : g_strdup_printf("%s as %s", status, exit_status);
}

static void heed_exit_status(Outcome *outcome, const Turn *turn) {
    if (outcome->status == STATUS_COMPLETED &&
        g_strcmp0(turn->exit_status, status_name(STATUS_FAILED)) == 0) {
        outcome->status = STATUS_FAILED;
        error_set(&outcome->error, ERROR_PERMANENT, nullptr, "a script has set the exit status FAILED");
    }
}

void outcome_conclude(Outcome *outcome, Turn *turn, const char *function) {
    // One that was set on the way must not hide a later failure from `next`.
    if (outcome->status != STATUS_COMPLETED) {
        g_clear_pointer(&turn->exit_status, g_free);
    }
    heed_exit_status(outcome, turn);
    g_autoptr(bson_t) subject = outcome_to_bson(outcome, turn->exit_status, &turn->counts);
    if (turn->scope.step) {
        g_autoptr(bson_t) counts = counts_to_bson(&turn->counts);
        bson_concat(subject, counts);
    }
    Error error = {};
    if (!listeners_call(turn->listeners, function, value_of_bson(subject), (Value){}, &error)) {
        if (outcome->status == STATUS_FAILED) {
            LOG_ERROR_EVENT("listener.failed", &turn->scope, nullptr, "%s", error.message);
        }
        outcome->fatal = outcome->fatal || outcome->status == STATUS_STOPPED;
        outcome_fail(outcome, &error);
        g_clear_pointer(&turn->exit_status, g_free);
    }
    heed_exit_status(outcome, turn);
}
