// The files that a step reads.
#pragma once

#include "shared/step/file_input.h"
#include "shared/step/range.h"

// The partitions' contexts, as an array of bson_t, in the order of their names:
// `{name, number, file, size, modified, hash, layout, first}`. `name` and `file` are the path as the pattern
// spells it, so they do not depend on `folder`, from which a relative pattern starts. `first` is the first
// record's position. It is ERROR_PERMANENT if nothing matches, or a file cannot be read or understood. With
// `fingerprint` false it reads only each file's head, and leaves `hash` out.
GPtrArray *input_survey(const FileInput *input, const char *folder, bool fingerprint, Error *error);

// The names alone, in the same order. The caller frees them.
GStrv input_match(const FileInput *input, const char *folder, Error *error);

// Fails with ERROR_USAGE, and names the file, unless it has the bytes that the context describes.
bool input_check_unchanged(const char *folder, Value context, Error *error);

typedef struct Input Input;

// Reads a range of one file. An empty `from` is its first record.
Input *input_open(const FileInput *input, const char *folder, Value context, Range range, Error *error);
void input_destroy(Input *input);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Input, input_destroy)

// Goes on to a later range of the same file. Unlike input_open, it does not gunzip or convert the bytes
// before the present place once more.
bool input_move_to(Input *input, Range range, Error *error);

// The next slab: whole records, about `most_bytes` of them but at least one, and at most `most_records`
// unless that is 0. `*end` becomes a new position, where the next one starts; after the last it is the
// range's `to`, byte for byte. The slab is empty only if the range is. It fails if the file is changed
// meanwhile.
GBytes *input_take(Input *input, size_t most_bytes, int64_t most_records, bson_t **end, Error *error);

// The share of the file that lies behind, from 0 to 1.
double input_progress(const Input *input);
