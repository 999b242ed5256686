// A repository with its data and its job folder, as lines of Extended JSON. A line with an `_id` is a
// document of the collection that was last named; any other names a collection or holds a file.
#pragma once

#include "tests/support/fixture.h"

// Stored definitions name their database, so these names are fixed. Makes them the fixture's, and empty.
void snapshot_adopt_names(Fixture *fixture);

// The folder of the jobs and their files.
const char *snapshot_folder(Fixture *fixture);

// Lines are arrays of bson_t, which the caller unrefs.

// Everything, with the collections' UUIDs.
GPtrArray *snapshot_take(Fixture *fixture);

// What a user sees: the data, the files that jobs have written, and each instance's and step's standing.
GPtrArray *snapshot_take_outcome(Fixture *fixture);

// Adds one database with its collections' UUIDs.
void snapshot_add_database(GPtrArray *lines, mongoc_database_t *db);

// The host's name and the job folder's path are not written, and reading puts in this fixture's folder.
void snapshot_write(Fixture *fixture, const GPtrArray *lines, const char *path);
GPtrArray *snapshot_read(Fixture *fixture, const char *path);

// Leases come back as run out.
void snapshot_restore(Fixture *fixture, const GPtrArray *lines);

// Byte for byte.
void assert_same_lines(const GPtrArray *lines, const GPtrArray *expected);
