// A chunk step as the job file gives it, with its placeholders bound. The reader checks it and sends the
// same document to the workers, so both read it with this code.
#pragma once

#include "shared/step/file_input.h"
#include "shared/step/file_output.h"
#include "shared/step/partitioning.h"
#include "shared/step/throttle.h"

typedef struct {
    char *connection; // nullptr for the default one; else in lower case, with `_` for `-`
    char *database;
    char *collection;
} Namespace;

typedef enum {
    WRITE_INSERT,
    WRITE_UPSERT,
    WRITE_REBUILD,
    WRITE_UPDATE,
    WRITE_DELETE,
} WriteMode;

// Its Values and its name lie within `document`.
typedef struct {
    bson_t *document;
    const char *name;
    Namespace source; // all nullptr if it reads files
    FileInput input;
    Value filter; // a document, or missing
    Partitioning partition;
    Value process;    // an array of stages, or missing
    Value listeners;  // an array of `{name, source}`, the job's first; or missing
    Namespace target; // all nullptr if it writes a file
    FileOutput output;
    WriteMode mode;
    GStrv key;   // by which upsert and delete find documents; `_id` alone by default
    Value scope; // a rebuild's filter, or missing for `all`
    bool allow_empty;
    int64_t chunk_size;  // items, or 0 to adapt to their size
    int64_t retry_limit; // tries after a transient error, or -1 to try for as long as the connection allows
    int64_t skip_limit;
    Throttle throttle;
    bson_t *timed_filter; // holds `filter` once the clock is fixed
} StepDefinition;

// Checks all that needs no database, the pipeline too. An error's `at` lies within `document`.
StepDefinition *step_definition_new(Value document, Error *error);
void step_definition_destroy(StepDefinition *step);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(StepDefinition, step_definition_destroy)

// Puts the instant in the place of `$$NOW` in the filter, where the server would read its own clock.
void step_definition_fix_clock(StepDefinition *step, int64_t now);

static inline bool step_reads_files(const StepDefinition *step) {
    return step->input.name.path != nullptr;
}

static inline bool step_writes_file(const StepDefinition *step) {
    return step->output.name.path != nullptr;
}

// `$lookup` reads this collection's neighbours: the source's or, from a file, the target's.
static inline const Namespace *step_home(const StepDefinition *step) {
    return step_reads_files(step) ? &step->target : &step->source;
}

// Whether the target is the source.
bool step_is_in_place(const StepDefinition *step);

// All that decides the step's results, and so must not change between its runs: readable text under the
// names `source`, `filter`, `partition`, `pipeline`, `target`, `mode`, `key` and `scope`. A default reads the
// same whether it is spelt out or not. It is stored, so later releases must give the same text.
bson_t *step_definition_identity(const StepDefinition *step);

const char *write_mode_name(WriteMode mode);

// "bank.ledger", or "bank.ledger on archive" with a named connection. The caller frees it.
char *namespace_describe(const Namespace *name);

// The same for the step's source and target, which may be files.
char *step_describe_source(const StepDefinition *step);
char *step_describe_target(const StepDefinition *step);
