// Files that are read as a step reads them, by the reader's and the workers' code in one process.
#pragma once

#include "reader_node/input/input.h"
#include "tests/support/testing.h"

// The file or files in a scratch folder.
typedef struct {
    char *folder;
    bson_t *read;
    FileInput input;
    GPtrArray *contexts;
    Error error;
} Shelf;

// For cmocka_unit_test_setup_teardown; the state is a Shelf.
int shelf_set_up(void **state);
int shelf_tear_down(void **state);
#define SHELF_TEST(name) cmocka_unit_test_setup_teardown(name, shelf_set_up, shelf_tear_down)

// Makes the folders on the way too.
void shelf_put(const Shelf *shelf, const char *name, const void *bytes, size_t size);
#define shelf_put_text(shelf, name, literal) shelf_put(shelf, name, literal, sizeof(literal) - 1)

// Appends one gzip member.
void gzip_append(GString *packed, const char *bytes, size_t size);

// Sets the `read` section from its fields, as for json(): "'file': 'a.csv'".
void shelf_choose(Shelf *shelf, const char *fields);

// Chooses and surveys, which must succeed. Returns the first file's context.
Value shelf_survey(Shelf *shelf, const char *fields);

// Takes the next slab, which starts at `*at`, and moves that on. Each record adds a line to `listing`: its
// place, its fault and its document. False with the shelf's error.
bool shelf_take(Shelf *shelf, Input *input, bson_t **at, size_t most_bytes, int64_t most_records,
                GString *listing);

// Surveys and lists the first file, or gives nullptr and the shelf's error. The caller frees it.
char *shelf_list(Shelf *shelf, const char *fields);

// The survey or the reading fails for good, with a message that has `part`.
void assert_unreadable(Shelf *shelf, const char *fields, const char *part);
