// How one format's bytes become documents. The reader only finds where records end, and cuts the file into
// slabs there; the workers parse the slabs. Text formats are given UTF-8 without a byte order mark, though
// not always valid.
#pragma once

#include "shared/step/file_input.h"

// Above the text of the largest document that people store, and below a frame's limit.
constexpr size_t MAX_RECORD_BYTES = 24 << 20;

// Bytes that start where a record does.
typedef struct {
    const char *data;
    size_t size;
    bool last; // the file ends with them
} Slab;

// A place between records, counted from the slab's start. A slab may begin at any of them. `cut` and `parse`
// count alike, however the file is cut; a blank line may use up a record's number.
typedef struct {
    size_t offset;
    int64_t lines;
    int64_t records;
} Mark;

typedef struct {
    // The document is valid until this returns.
    void (*good)(void *context, Mark mark, Value document);
    // `size` bytes from the mark on are no record. `column` names the place within it, as in "3 (`Amount`)"
    // or "17", or is nullptr. `line` counts from the mark's, from 0.
    void (*bad)(void *context, Mark mark, size_t size, int64_t line, const char *column, const char *reason);
    void *context;
} RecordSink;

// An error is ERROR_PERMANENT. It names the cause and the setting that resolves it; the caller adds the file.
typedef struct {
    // From the file's first MiB, or all of it: the small document that `cut` and `parse` need, such as the
    // columns and the delimiter, and the place of the first record.
    bson_t *(*inspect)(const FileInput *input, Slab head, Mark *first, Error *error);

    // The end of the whole records at the slab's start, at most `most_records` of them. Its offset is 0 if
    // not even one is whole. A `last` slab with no more records than that is taken entirely.
    Mark (*cut)(Value layout, Slab slab, int64_t most_records);

    // Takes a slab that `cut` gave. It fails only if the rest of the file cannot be trusted, as when it ends
    // within a quote or an array; `*failed_at` is then that record's place.
    bool (*parse)(const FileInput *input, Value layout, Slab slab, const RecordSink *sink, Mark *failed_at,
                  Error *error);

    // Why a record may have outgrown MAX_RECORD_BYTES, as in "a quote is probably not closed".
    const char *endless_record;
} Decoder;

extern const Decoder CSV_DECODER;  // TSV too
extern const Decoder JSON_DECODER; // JSON Lines and an array, whichever the file turns out to hold
extern const Decoder BSON_DECODER;

const Decoder *decoder_of(FileFormat format);
