// A chunk step as its instance ran it: with that one's clock, ids, contexts and partitions.
#pragma once

#include "reader_node/delivery/plan.h"
#include "reader_node/flow/standing.h"
#include "reader_node/step/survey.h"
#include "reader_node/verify/excuses.h"

// Set `standing` and `scope`; the rest start as zeros.
typedef struct {
    const Standing *standing;
    LogScope scope;

    const bson_t *record; // empty if the step has not started
    Survey *survey;
    const StepDefinition *step;
    bson_t *projection;
    char *id_seed;
    Plan *plan;
    Excuses *excuses;
    bool owns_target; // all that the target has, within a rebuild's scope, should be a result of this step
} Subject;

// Fails with the reason if the step cannot be judged.
bool subject_open(Subject *subject, size_t index, Error *error);
void subject_release(Subject *subject);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Subject, subject_release)

// The step as a partition runs it, or as a whole for nullptr. The caller owns it.
StepDefinition *subject_bind(const Subject *subject, const Partition *partition, Error *error);

// What a worker would be told. It points into the arguments.
Assignment subject_assignment(const Subject *subject, Duty duty, const Partition *partition);

// How many items may fail although no stored reject excuses them.
int64_t subject_unstored_skips(const Subject *subject);
