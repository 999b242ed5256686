// What the repository knows of one instance, apart from its partitions and rejects.
#pragma once

#include "reader_node/repository/execution.h"

// An execution, or one step's part in it.
typedef struct {
    const bson_t *record;
    int64_t term;
    int64_t number; // of the execution, from 1
    int64_t started_at;
    int64_t ended_at; // if it has not ended: now, or the last sign of a reader that died
} Run;

typedef struct {
    const char *name;
    const bson_t *record;
    GArray *runs;    // of Run, oldest first
    GArray *samples; // of Sample
} StepStory;

typedef struct {
    const Execution *visit;
    int64_t now;
    int64_t live_term;
    GArray *executions; // of Run, oldest first
    GPtrArray *steps;   // of StepStory, in the order of their first starts
    GHashTable *steps_by_name;
    GPtrArray *step_records; // these three own the documents
    GPtrArray *execution_records;
    GPtrArray *run_records;
} Dossier;

Dossier *dossier_read(const Execution *visit, Error *error);
void dossier_destroy(Dossier *dossier);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Dossier, dossier_destroy)

// As history_status, but PAUSED for what waits for approval, and never nullptr.
const char *dossier_status(const Dossier *dossier, const bson_t *record);

static inline Run *run_at(const GArray *runs, guint index) {
    return &g_array_index(runs, Run, index);
}

// Their running time together.
int64_t runs_duration(const GArray *runs);

// At a dotted path.
static inline Value record_field(const bson_t *record, const char *path) {
    return value_at_path(value_of_bson(record), path);
}
