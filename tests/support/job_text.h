// Jobs that are loaded from a text, for unit tests. The file is named job.yaml.
#pragma once

#include "reader_node/job/job.h"
#include "tests/support/testing.h"

typedef struct {
    const char *const *assignments;
    const char *const *environment;
} Given;

#define ASSIGNED(...) ((Given){.assignments = (const char *const[]){__VA_ARGS__, nullptr}})

// Fails the test if the job is refused.
Job *job_from_text(const char *text, Given given);

// The job is refused as a usage error, whose message has `part`.
void assert_job_refused(const char *text, Given given, const char *part);

// The value at a dotted path has the bytes and type of `expected`, which is as for json().
void assert_value_at(const bson_t *document, const char *path, const char *expected);

// The same within the job's first step, once it is bound.
void assert_step_has(const char *text, Given given, const char *path, const char *expected);
