// A job file with its parameters given.
#pragma once

#include "shared/step/definition.h"

typedef struct Job Job;
typedef struct FlowStep FlowStep; // of outline.h

// `assignments` are NAME=VALUE and win over the CHUNKLINE_PARAM_ entries of `environment`; both lists end
// with nullptr. Every step is checked. An error is ERROR_USAGE, and starts with the file and the line.
Job *job_load(const char *path, const char *const *assignments, const char *const *environment, Error *error);
void job_destroy(Job *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Job, job_destroy)

const char *job_name(const Job *job);

// The job file's folder, as an absolute path. Relative paths start there.
const char *job_folder(const Job *job);

// Every parameter with its typed value, sorted by name. Dates are read in the first zone that a step names.
const bson_t *job_parameters(const Job *job);

// The identifying ones, as bytes that are the same however a value was spelt. They are hashed into stored
// instance ids, so later releases must give the same bytes.
const bson_t *job_identity(const Job *job);

// An array of `{name, source}`.
Value job_listeners(const Job *job);

// Steps are numbered as in outline.h, so those within branches count too.
size_t job_step_count(const Job *job);
const FlowStep *job_step(const Job *job, size_t index);
const GPtrArray *job_outline(const Job *job);

// Binds a chunk step's placeholders, but each `${partition.x}` stays as that text, and the late ones hold
// stand-ins until the step is settled. Any other kind of step is an error. The caller owns the result.
StepDefinition *job_bind_step(const Job *job, size_t index, Error *error);

// The same for a step of any kind, without its `next` and its branches.
bson_t *job_bind_document(const Job *job, size_t index, Error *error);

// The same for people to read: each late placeholder stays as its text.
bson_t *job_show_step(const Job *job, size_t index, Error *error);

// Whether a placeholder of late.h stands under a step's key, or with "" anywhere in the step.
bool job_step_is_late(const Job *job, size_t index, const char *key_path);

// Checks the step with the values of its late placeholders, as late_values gives them, and binds them from
// now on.
bool job_settle_step(const Job *job, size_t index, Value values, Error *error);

// Whether a `${partition.x}` stands under a step's key, such as "read.filter" or "process".
bool job_step_varies(const Job *job, size_t index, const char *key_path);

// The step as one partition runs it. `context` has `name`, `number`, `from`, `to` and, with two levels,
// `parent`. Any number of threads may call this at once.
StepDefinition *job_bind_partition(const Job *job, size_t index, Value context, Error *error);

// Puts the file and the line of a step's key, such as "write.key", in front of an error that only the
// database could show. If the key is left out, it is the line of the nearest one around it.
void job_locate_error(const Job *job, size_t index, const char *key_path, Error *error);
