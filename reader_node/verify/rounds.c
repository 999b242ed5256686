#include "reader_node/verify/rounds.h"

#include "reader_node/verify/hand.h"
#include "reader_node/verify/judgement.h"
#include "shared/partials/gather.h"

constexpr size_t MEMORY_PER_THREAD = 16 << 20;

typedef struct {
    const Subject *subject;
    Balance *balance;
    Sorter *partials; // once the source is folded, which serves both rounds
    Pipeline *merger; // for its grouping
    atomic_bool given_up;
    Error error; // of the thread that gave up first
} Rounds;

typedef struct {
    Rounds *rounds;
    const Sweep *sweep; // nullptr for the one that reads the target
    unsigned number;
    pthread_t thread;
} Runner;

typedef struct {
    Source base;
    Sorter *sorter;
} SortedPartials;

static void rounds_release(Rounds *rounds) {
    balance_destroy(rounds->balance);
    g_clear_pointer(&rounds->partials, sorter_destroy);
    pipeline_destroy(rounds->merger);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Rounds, rounds_release)

static void give_up(Rounds *rounds, const Error *error) {
    if (!atomic_exchange(&rounds->given_up, true)) {
        rounds->error = *error;
    }
}

static bool read_target(Rounds *rounds, Error *error) {
    g_auto(Scale) scale = {.balance = rounds->balance};
    return !rounds->subject->owns_target ||
           (scale_add_target(&scale, &rounds->given_up, error) && scale_finish(&scale, error));
}

static void *run(void *argument) {
    const Runner *runner = argument;
    Error error = {};
    if (!(runner->sweep ? hand_work(runner->sweep, runner->number, &error)
                        : read_target(runner->rounds, &error))) {
        give_up(runner->rounds, &error);
    }
    return nullptr;
}

static unsigned thread_count(const Settings *settings) {
    unsigned affordable = (unsigned)(settings->memory_bytes / MEMORY_PER_THREAD);
    return settings->threads ? settings->threads : MIN(available_cpus(), affordable);
}

// Consumes the groups, which are for DUTY_MERGE.
static void sweep_with(Rounds *rounds, Duty duty, Source *groups, Findings *findings) {
    unsigned threads = thread_count(rounds->subject->standing->execution->settings);
    g_autoptr(Supply) supply = supply_new(rounds->subject, groups, threads);
    Sweep sweep = {rounds->subject,  duty,     supply,           rounds->balance,
                   rounds->partials, findings, &rounds->given_up};
    g_autofree Runner *runners = g_new(Runner, threads);
    for (unsigned number = 0; number < threads; number++) {
        runners[number] = (Runner){.rounds = rounds, .sweep = &sweep, .number = number};
        runners[number].thread = thread_start(run, &runners[number]);
    }
    for (unsigned number = 0; number < threads; number++) {
        pthread_join(runners[number].thread, nullptr);
    }
}

static bool next_partial(Source *self, Value *item, Error *error) {
    SortEntry entry;
    bool read = sorter_next(((SortedPartials *)self)->sorter, &entry, error);
    *item = entry.document;
    return read;
}

static void forget_partials(Source *self) {
    g_free(self);
}

static void sweep_groups(Rounds *rounds, Findings *findings) {
    if (!rounds->partials) {
        rounds->partials = sorter_new();
        sweep_with(rounds, DUTY_FOLD, nullptr, findings);
    }
    Error error = {};
    if (rounds->given_up || !sorter_rewind(rounds->partials, &error)) {
        give_up(rounds, &error);
        return;
    }
    SortedPartials *sorted = g_new(SortedPartials, 1);
    *sorted = (SortedPartials){{next_partial, forget_partials}, rounds->partials};
    sweep_with(rounds, DUTY_MERGE, gather_open(&sorted->base, pipeline_grouping(rounds->merger)), findings);
}

static bool run_round(Rounds *rounds, Findings *findings, Error *error) {
    Runner reader = {.rounds = rounds};
    reader.thread = thread_start(run, &reader);
    if (rounds->subject->survey->groups) {
        sweep_groups(rounds, findings);
    } else {
        sweep_with(rounds, DUTY_WRITE, nullptr, findings);
    }
    pthread_join(reader.thread, nullptr);
    *error = rounds->error;
    return !rounds->given_up;
}

bool rounds_run(const Subject *subject, Findings *findings, Error *error) {
    g_auto(Rounds) rounds = {.subject = subject,
                             .balance = balance_new(subject),
                             .merger = pipeline_new(subject->step->process, error)};
    if (!rounds.merger || !run_round(&rounds, findings, error)) {
        return false;
    }
    if (!balance_is_off(rounds.balance)) {
        return true;
    }
    excuses_restore(subject->excuses);
    return run_round(&rounds, nullptr, error) &&
           judgement_pass(subject, balance_suspects(rounds.balance), findings, error);
}
