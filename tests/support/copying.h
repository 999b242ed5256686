// Jobs that copy `source` to `target` in the test's database, run as a user would run them.
#pragma once

#include "tests/support/fixture.h"

// Texts are YAML in flow style, and all may be left out. In the file, `read` is on line 4, `process` on
// line 5 and `write` on line 6.
typedef struct {
    const char *name;    // of the step
    const char *source;  // database.collection
    const char *read;    // further keys: "filter: {n: 1}"
    const char *process; // stages, with commas between them
    const char *target;
    const char *write;
    int chunk_size;
    int skip_limit;
    const char *partition; // its keys: "field: at, by: day"
} Copy;

// Writes the job `copying` to job.yaml, and returns the path.
const char *copy_job(Fixture *fixture, Copy copy);
#define COPY_JOB(fixture, ...) copy_job(fixture, (Copy){__VA_ARGS__})

// Waits for the exit code, and returns the process.
Process *exited(Process *process, int code);

Process *run_job(Fixture *fixture, const char *job, int code);
Process *run_job_again(Fixture *fixture, const char *job, int code);

// The last step has completed with these counts, and has left no item out.
void assert_completed(Process *reader, int written, int unchanged);

// It is exit 1, and its closing error has the text.
Process *assert_fails(Process *reader, const char *part);

// It is exit 2, and its message has the text.
Process *assert_usage_error(Process *process, const char *part);

// The same for a first run of the job, which also leaves the repository unmade.
void assert_run_refused(Fixture *fixture, const char *job, const char *part);

// The collection has these documents, byte for byte, and no others.
void assert_holds(mongoc_database_t *db, const char *collection, const char *documents);

// Of those whose names match the regular expression.
unsigned collection_count(mongoc_database_t *db, const char *pattern);

// `index` is the key's fields: "'code': 1".
void create_unique_index(mongoc_database_t *db, const char *collection, const char *index);

// Sets one field of the document with that `_id`: "'code': 2".
void mend_document(mongoc_database_t *db, const char *collection, int id, const char *field);
