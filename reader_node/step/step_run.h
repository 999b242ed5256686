// One execution's run of one chunk step: what its parts share.
#pragma once

#include "reader_node/flow/turn.h"
#include "reader_node/output/output_file.h"
#include "reader_node/repository/step_record.h"
#include "reader_node/step/survey.h"

typedef struct {
    const Execution *execution;
    Turn *turn;
    Survey *survey;
    const StepDefinition *step;
    LogScope scope;
    bson_t *record; // as it is stored, with the `noted` fields
    bson_t *noted;  // or nullptr
    char *id_seed;
    Counts counts;
    Counts before_phase; // of the phases that this run has been through
    Lease *target_lease; // a rebuild's
    OutputFile *output;  // from the phase that writes to it on
    bool is_untouched;   // its first phase has ended, and surely committed nothing
    bool is_published;   // the output file, by an earlier run
} StepRun;

void step_run_release(StepRun *run);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(StepRun, step_run_release)

// A field of the record. It is valid until the next step_run_store.
Value step_run_field(const StepRun *run, const char *path);

// Sets fields of the record, and consumes them.
bool step_run_store(StepRun *run, bson_t *fields, Error *error);

// The same for top-level fields that need not be durable until the next step_run_store, which saves a write.
void step_run_note(StepRun *run, bson_t *fields);

// The collection that results are written to: the target, or a rebuild's staging collection.
Collection step_run_destination(const StepRun *run);

// The collection of a grouping step's partial groups. Either one's name is nullptr until it is chosen.
Collection step_run_partials(const StepRun *run);
