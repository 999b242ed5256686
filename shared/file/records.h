// A slab of a file as a worker's items. A position in a file is `{offset, line, record}`, where the offset
// counts the bytes after gunzip and conversion to UTF-8. As for any range, the end of the file is the empty
// position.
#pragma once

#include "shared/file/decoder.h"
#include "shared/step/range.h"

typedef struct Records Records;

// `context` is the file's partition's, with `file` and `layout`. The slab covers `range`. A record with no
// `_id` gets an ObjectId as its first field: 7 bytes from a hash of the seed and the file's name, then its
// number.
Records *records_parse(const FileInput *input, Value context, Range range, GBytes *slab, const char *id_seed,
                       Error *error);
void records_destroy(Records *records);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Records, records_destroy)

// A new reference to the documents, end to end. A bad record is there too, in its turn, as
// `{_id, file, line, column, text}`; from BSON, with `record` in place of `line`.
GBytes *records_documents(const Records *records);

// Why the record is bad, without its place; or nullptr.
const char *records_fault(const Records *records, guint index);

// "games.csv, line 17, column 3 (`Amount`)"; "dump.bson, record 17". The caller frees it.
char *records_locate(const Records *records, guint index);

// The position at which the record starts.
bson_t *records_position(const Records *records, guint index);

// Whether a record of such a file may bring an `_id` of its own, which need not be unique.
bool records_may_have_ids(const FileInput *input, Value context);
