// Where rows and cells end. libcsv gives no offsets and copies every byte through a state machine, so it can
// neither cut a file into slabs nor keep up with the server.
//
// A row ends at LF, CRLF or CR. A quote opens only at a cell's start, spaces aside; elsewhere it is text.
#pragma once

#include "shared/file/decoder.h"
#include "shared/value/buffer.h"

typedef struct {
    char delimiter;
    bool quotes;
    bool folds_crlf; // a CRLF within a cell is the file's way to write LF
    bool spaced;     // a space after a delimiter belongs to it
} Dialect;

typedef struct {
    const char *data;
    size_t size;
} Span;

typedef struct {
    Span text; // without its quotes, but with those within still doubled
    bool quoted;
} Cell;

typedef enum {
    QUOTING_SOUND,
    QUOTING_STRAY,   // text follows a closing quote
    QUOTING_RUNAWAY, // the same after several lines, so that the cell has probably swallowed other rows
    QUOTING_OPEN,    // the bytes end within a quote
} Quoting;

typedef struct {
    Cell *cells;
    size_t room;  // cells past it are only counted
    size_t count; // at least 1
    Span text;    // without the line's end
    const char *next;
    int64_t lines;
    Quoting quoting;
    size_t misquoted; // which cell
} Row;

// Reads the row at `start` into one that has `cells` and `room`.
void row_scan(Row *row, Dialect dialect, const char *start, const char *end);

// How many cells there are up to the last that holds more than unquoted spaces.
size_t row_filled(const Row *row);

// The line breaks in the text.
int64_t span_lines(Span span);

Mark rows_cut(Dialect dialect, Slab slab, int64_t most_records);

// The first byte that is not ASCII, or `end`.
const char *find_non_ascii(const char *start, const char *end);

// NULs are valid, as they are in BSON.
bool span_is_utf8(Span span);

// Without spaces, tabs and no-break spaces at its ends.
Span span_trim_slowly(Span span);

static inline Span span_trim(Span span) {
    bool tight =
        span.size > 0 && (signed char)span.data[0] > ' ' && (signed char)span.data[span.size - 1] > ' ';
    return tight ? span : span_trim_slowly(span);
}

// Ignoring ASCII's letter case.
static inline bool span_spells(Span span, const char *word) {
    return span.size == strlen(word) && g_ascii_strncasecmp(span.data, word, span.size) == 0;
}

// Writes what the cell means, which is no longer than its text, and returns the size.
size_t cell_unquote(Cell cell, Dialect dialect, char *to);
