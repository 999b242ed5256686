// End-to-end tests: include this alone. tests/e2e/harness_test.c shows it in use.
//
// Each test has its own folder, database and job repository. The fixture owns all that these functions
// return. After the test it kills the processes, and prints their logs unless the test passed.
#pragma once

#include "tests/support/comparison.h"
#include "tests/support/database.h"
#include "tests/support/events.h"
#include "tests/support/files.h"
#include "tests/support/ledger.h"
#include "tests/support/mongod.h"
#include "tests/support/process.h"
#include "tests/support/testing.h"
#include "tests/support/waiting.h"

typedef struct Fixture Fixture;
struct Fixture {
    char *folder;
    const char *db_name;
    mongoc_database_t *db;
    mongoc_database_t *repository;
    mongoc_database_t *admin;

    // The rest is the fixture's own.
    void (*test)(Fixture *);
    bool passed;
    GPtrArray *settings;
    GPtrArray *processes;
    GArray *belongings;
    int64_t fail_point_hits; // before the present fail point was set
};

// An entry of a CMUnitTest array, for `static void name(Fixture *fixture)`.
#define END_TO_END(name)                                                                                     \
    {                                                                                                        \
        #name, fixture_run, fixture_set_up, fixture_tear_down, &(Fixture) {                                  \
            .test = (name)                                                                                   \
        }                                                                                                    \
    }

// Runs the array's tests, or those whose names match the pattern in TEST_FILTER.
#define RUN_END_TO_END(tests)                                                                                \
    (cmocka_set_test_filter(g_getenv("TEST_FILTER")), cmocka_run_group_tests(tests, nullptr, nullptr))

int fixture_set_up(void **state);
void fixture_run(void **state);
int fixture_tear_down(void **state);

// Like printf, and "@db" becomes the name of the test's database.
[[gnu::format(printf, 2, 3)]] const char *fixture_text(Fixture *fixture, const char *format, ...);

// Writes such a text into the test's folder, and returns the file's path.
[[gnu::format(printf, 3, 4)]] const char *fixture_file(Fixture *fixture, const char *name, const char *format,
                                                       ...);

// "NAME=VALUE", or "NAME" to unset, for every process started from now on. CHUNKLINE_MONGO_URI and
// CHUNKLINE_REPOSITORY are set from the start.
[[gnu::format(printf, 2, 3)]] void fixture_set(Fixture *fixture, const char *format, ...);

// Starts one of this build's four programs, or any other from the PATH, with further settings.
Process *fixture_start(Fixture *fixture, const char *const *command, const char *const *settings);

// The further arguments are settings: start_worker(fixture, "CHUNKLINE_THREADS=1").
#define start_broker(fixture, ...) fixture_start(fixture, WORDS("chunkline-broker"), WORDS(__VA_ARGS__))
#define start_worker(fixture, ...) fixture_start(fixture, WORDS("chunkline-worker"), WORDS(__VA_ARGS__))
#define start_reader(fixture, job, ...)                                                                      \
    fixture_start(fixture, WORDS("chunkline-reader"),                                                        \
                  WORDS(fixture_text(fixture, "CHUNKLINE_JOB=%s", job) __VA_OPT__(, ) __VA_ARGS__))

// The further arguments are the command's: start_chunkline(fixture, "run", job, "--again").
#define start_chunkline(fixture, ...) fixture_start(fixture, WORDS("chunkline", __VA_ARGS__), WORDS())

// Waits for the process to end.
#define assert_exits(process, code) assert_int_equal(process_wait(process), code)

// A further server, and the database of the test's name on a server.
Mongod *fixture_mongod(Fixture *fixture, MongodOptions options);
mongoc_database_t *fixture_connect(Fixture *fixture, const char *uri);
mongoc_database_t *fixture_connect_to(Fixture *fixture, const char *uri, const char *database);

// Sets the main server's failCommand fail point, until it is cleared or the test ends. `mode` is JSON, such
// as "'alwaysOn'" or "{'times': 2}", and the format gives the fields of its data:
//   "'appName': 'chunkline-worker', 'failCommands': ['insert'], 'errorCode': 91"
[[gnu::format(printf, 3, 4)]] void fail_point_set(Fixture *fixture, const char *mode, const char *format,
                                                  ...);
void fail_point_clear(Fixture *fixture);

// Waits until commands have run into the fail point that often since it was set.
void fail_point_await(Fixture *fixture, int hits);
