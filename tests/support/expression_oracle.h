// The server as the oracle for an expression or a pipeline: each item must give the server's bytes, or fail
// where the server fails. JSON is as for json(). tests/e2e/date_oracle_test.c shows it in use.
//
// A check takes one query for all the items that succeed, and one for each failure that it confirms.
#pragma once

#include <mongoc/mongoc.h>

#include "shared/base/error.h"
#include "tests/support/seeds.h"
#include "tests/support/testing.h"

// Whether it is a known difference that only one side fails, such as a bad constant that the server hides.
// The side that succeeds has an empty message.
typedef bool Excuse(const char *stages, const char *our_message, const char *server_message);

// Start with `g_auto(Oracle) oracle = {.db = fixture->db, .seed = seed};`.
typedef struct {
    mongoc_database_t *db;
    uint32_t seed;            // for reports
    guint failures_confirmed; // at most, in each check, and each with a message of its own; 0 stands for 3
    Excuse *excuse;           // may be nullptr

    GPtrArray *items; // of bson_t
    guint checks;
} Oracle;

void oracle_release(Oracle *oracle);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Oracle, oracle_release)

// Whether the server is older than 8.3, whose results we follow where versions differ.
bool oracle_is_dated(const Oracle *oracle);

// Replaces the items, in the collection `items`, with documents that have commas between them and no `_id`.
// Each gets its index as one.
void oracle_store(Oracle *oracle, const char *documents);

// Checks stages with commas between them, none of which is a `$group`. Returns how many items succeeded, for
// the caller to assert that not everything failed. If we refuse the stages, the server must fail on some
// item.
guint oracle_check_pipeline(Oracle *oracle, const char *stages);

// The same for `{$project: {result: EXPRESSION}}`, in which a bare number or bool is no expression.
guint oracle_check_expression(Oracle *oracle, const char *expression);
