// Jobs that group `source` into `target` in the test's database, and their comparison with the server.
#pragma once

#include "shared/step/assignment.h"
#include "tests/support/copying.h"
#include "tests/support/trial.h"

// Texts are as in Copy, and all but `process` may be left out. It is quoted as for json(), which is YAML too.
typedef struct {
    const char *name;      // of the job
    const char *partition; // its keys but `field`, which is `at`
    const char *process;
    const char *write; // else `mode: rebuild`
    int chunk_size;
} Tally;

// Writes the job, and returns the path.
const char *tally_job(Fixture *fixture, Tally tally);

// Adds documents with the `_id`s from 0 and the fields that this `$set` gives them: "'half': {'$divide':
// ...}".
[[gnu::format(printf, 4, 5)]] void documents_generate(mongoc_database_t *db, const char *collection,
                                                      int count, const char *format, ...);

// An expression for that many letters, rounded up to a power of two.
const char *letters(Fixture *fixture, int count);

// The reader ends well, the target and the counts are those of the server's own result in source order, and
// nothing is left behind. Returns the number of results.
int64_t assert_tallied(Fixture *fixture, Tally tally, Process *reader);

// assert_nothing_left, and no partial groups either.
void assert_tidy(Fixture *fixture);

// How many partitions the newest step's phase of that name had.
int64_t phase_partitions(Fixture *fixture, const char *phase);

// Sets the endpoint and one thread a worker, and starts a broker.
void start_own_broker(Fixture *fixture);

// Starts a worker, and returns once it has frozen after its second write for that duty.
Process *freeze_worker_in(Fixture *fixture, Duty duty);
