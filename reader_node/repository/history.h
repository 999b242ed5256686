// What the repository tells of instances, as documents for people and scripts. Nothing is written.
#pragma once

#include "reader_node/repository/repository.h"

// An array of the instances that run and the newest others, each with its steps.
bson_t *history_list(const Repository *repository, Error *error);

// An instance as it is stored. `name` is an id, or a job's name for its newest instance.
bson_t *history_find(const Repository *repository, const char *name, Error *error);

// The view of such an instance, with its executions and its steps' partitions too.
bson_t *history_of(const Repository *repository, const char *name, Error *error);

// The term of the reader that is running a stored instance: 0 if there is none, and -1 on an error.
int64_t history_live_term(const Repository *repository, const bson_t *instance, Error *error);

// A stored record's status, if it has one. STARTED becomes RUNNING, or INTERRUPTED if its reader has died.
const char *history_status(const bson_t *record, int64_t live_term);

// Of a stored step or its view: whether a `pause` holds there, be it approved or not.
bool history_step_is_paused(Value step);
