// Sources for partitioned copies, and what became of their partitions.
#pragma once

#include "tests/support/copying.h"

// Adds `count` documents to `source`, numbered by `n` from `first` on. Their `_id`s are distinct, and in no
// order. `fields` is the content of a `$set`.
void source_generate(Fixture *fixture, int first, int count, const char *fields);

// An expression for the date that lies `n` times as many minutes after another.
const char *every_minutes(Fixture *fixture, int minutes, const char *from);

// `key` is as "'at': 1", and `options` is empty or as ", 'sparse': true".
void source_index(Fixture *fixture, const char *key, const char *options);

// Runs a new instance of a job that makes `target` afresh, to its end.
Process *run_afresh(Fixture *fixture, Copy copy);
#define RUN_AFRESH(fixture, ...) run_afresh(fixture, (Copy){__VA_ARGS__})

// What `status --json` says of the first step's partitions, as an array. The caller destroys it.
bson_t *partitions_in_status(Fixture *fixture, const char *job_name);

// The names and the counts of what was read in the job `copying`: "2024-03-01=24 2024-03-02=0".
const char *partition_reads(Fixture *fixture);

// From now on, the server notes what it does with the test's database.
void profile_start(Fixture *fixture);

// The sum of a figure, such as `docsExamined`, over the queries that a program has made of the collection.
int64_t profile_sum(Fixture *fixture, const char *program, const char *collection, const char *figure);
