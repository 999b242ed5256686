#include "shared/file/csv/rows.h"

typedef signed char Lanes [[gnu::vector_size(16)]];

static inline Lanes lanes_at(const char *bytes) {
    Lanes lanes;
    memcpy(&lanes, bytes, sizeof lanes);
    return lanes;
}

// The index of the first lane that is set, or the number of lanes.
static inline size_t first_lane(Lanes found) {
    uint64_t low = read_uint64((const uint8_t *)&found);
    uint64_t high = read_uint64((const uint8_t *)&found + 8);
    return (size_t)(low ? __builtin_ctzg(low) : 64 + __builtin_ctzg(high, 64)) / 8;
}

// The first `sign`, CR or LF; or `end`.
static inline const char *find_sign_or_break(const char *at, const char *end, char sign) {
    for (; end - at >= (ptrdiff_t)sizeof(Lanes); at += sizeof(Lanes)) {
        Lanes lanes = lanes_at(at);
        size_t lane = first_lane((lanes == (signed char)sign) | (lanes == '\n') | (lanes == '\r'));
        if (lane < sizeof(Lanes)) {
            return at + lane;
        }
    }
    while (at < end && *at != sign && *at != '\n' && *at != '\r') {
        at++;
    }
    return at;
}

const char *find_non_ascii(const char *start, const char *end) {
    while (end - start >= (ptrdiff_t)sizeof(Lanes) && first_lane(lanes_at(start) < 0) == sizeof(Lanes)) {
        start += sizeof(Lanes);
    }
    while (start < end && (signed char)*start >= 0) {
        start++;
    }
    return start;
}

static inline const char *past_break(const char *at, const char *end) {
    return at + 1 + (at[0] == '\r' && at + 1 < end && at[1] == '\n');
}

// The quote that closes the one before `at`, or `end`.
static inline const char *find_closing_quote(const char *at, const char *end, int64_t *lines) {
    while ((at = find_sign_or_break(at, end, '"')) < end) {
        if (*at != '"') {
            at = past_break(at, end);
            ++*lines;
        } else if (at + 1 < end && at[1] == '"') {
            at += 2;
        } else {
            break;
        }
    }
    return at;
}

static inline const char *past_padding(const char *at, const char *end, char delimiter) {
    while (at < end && *at == ' ' && delimiter != ' ') {
        at++;
    }
    return at;
}

static void note_quoting(Row *row, Quoting quoting) {
    if (quoting > row->quoting) {
        row->quoting = quoting;
        row->misquoted = row->count;
    }
}

// Returns the cell's end.
static const char *scan_quoted(Row *row, Cell *cell, char delimiter, const char *quote, const char *end) {
    int64_t lines_before = row->lines;
    const char *closing = find_closing_quote(quote + 1, end, &row->lines);
    *cell = (Cell){{quote + 1, (size_t)(closing - quote - 1)}, true};
    if (closing == end) {
        note_quoting(row, QUOTING_OPEN);
        return end;
    }
    const char *after = past_padding(closing + 1, end, delimiter);
    const char *cell_end =
        after < end && *after == delimiter ? after : find_sign_or_break(after, end, delimiter);
    if (cell_end != after) {
        note_quoting(row, row->lines > lines_before ? QUOTING_RUNAWAY : QUOTING_STRAY);
    }
    return cell_end;
}

void row_scan(Row *row, Dialect dialect, const char *start, const char *end) {
    *row = (Row){.cells = row->cells, .room = row->room};
    const char *at = start;
    for (;; at++) {
        at += dialect.spaced && at > start && at < end && *at == ' ';
        Cell uncounted;
        Cell *cell = row->count < row->room ? &row->cells[row->count] : &uncounted;
        const char *first = past_padding(at, end, dialect.delimiter);
        if (first < end && *first == '"' && dialect.quotes) {
            at = scan_quoted(row, cell, dialect.delimiter, first, end);
        } else {
            const char *cell_end = find_sign_or_break(at, end, dialect.delimiter);
            *cell = (Cell){{at, (size_t)(cell_end - at)}, false};
            at = cell_end;
        }
        row->count++;
        if (at == end || *at != dialect.delimiter) {
            break;
        }
    }
    row->text = (Span){start, (size_t)(at - start)};
    row->next = at < end ? past_break(at, end) : end;
    row->lines += at < end;
}

static inline bool is_empty(const Cell *cell) {
    return (cell->quoted ? cell->text : span_trim(cell->text)).size == 0;
}

size_t row_filled(const Row *row) {
    size_t filled = row->count;
    while (filled > 0 && filled <= row->room && is_empty(&row->cells[filled - 1])) {
        filled--;
    }
    return filled;
}

int64_t span_lines(Span span) {
    const char *end = span.data + span.size;
    int64_t lines = 0;
    for (const char *at = span.data; (at = find_sign_or_break(at, end, '\n')) < end;
         at = past_break(at, end)) {
        lines++;
    }
    return lines;
}

static inline bool opens_cell(const char *quote, const char *row_start, char delimiter) {
    while (quote > row_start && quote[-1] == ' ' && delimiter != ' ') {
        quote--;
    }
    return quote == row_start || quote[-1] == delimiter;
}

// The line break that ends the row, or `end`. Unlike row_scan, it does not stop at delimiters.
static inline const char *find_row_end(Dialect dialect, const char *start, const char *end, int64_t *lines) {
    const char *at = start;
    while ((at = find_sign_or_break(at, end, dialect.quotes ? '"' : '\n')) < end && *at == '"') {
        at = opens_cell(at, start, dialect.delimiter) ? find_closing_quote(at + 1, end, lines) : at;
        at += at < end;
    }
    return at;
}

Mark rows_cut(Dialect dialect, Slab slab, int64_t most_records) {
    const char *end = slab.data + slab.size;
    Mark mark = {};
    while (mark.records < most_records && mark.offset < slab.size) {
        int64_t lines = mark.lines;
        const char *at = find_row_end(dialect, slab.data + mark.offset, end, &lines);
        // An LF may yet follow a CR.
        if (!slab.last && (at == end || (*at == '\r' && at + 1 == end))) {
            break;
        }
        mark = (Mark){(size_t)((at < end ? past_break(at, end) : end) - slab.data), lines + (at < end),
                      mark.records + 1};
    }
    return mark;
}

bool span_is_utf8(Span span) {
    const char *end = span.data + span.size;
    for (const char *at = span.data; !g_utf8_validate_len(at, (size_t)(end - at), &at); at++) {
        if (*at) {
            return false;
        }
    }
    return true;
}

static bool is_no_break_space(const char *bytes) {
    return memcmp(bytes, "\u00A0", 2) == 0;
}

Span span_trim_slowly(Span span) {
    const char *start = span.data;
    const char *end = start + span.size;
    while (start < end && (g_ascii_isspace(*start) || (end - start > 1 && is_no_break_space(start)))) {
        start += g_ascii_isspace(*start) ? 1 : 2;
    }
    while (start < end && (g_ascii_isspace(end[-1]) || (end - start > 1 && is_no_break_space(end - 2)))) {
        end -= g_ascii_isspace(end[-1]) ? 1 : 2;
    }
    return (Span){start, (size_t)(end - start)};
}

size_t cell_unquote(Cell cell, Dialect dialect, char *to) {
    const char *at = cell.text.data;
    const char *end = at + cell.text.size;
    size_t size = 0;
    while (at < end) {
        const char *sign = cell.quoted ? find_sign_or_break(at, end, '"') : end;
        memcpy(to + size, at, (size_t)(sign - at));
        size += (size_t)(sign - at);
        if (sign == end) {
            break;
        }
        sign += sign + 1 < end && (*sign == '"' || (dialect.folds_crlf && *sign == '\r' && sign[1] == '\n'));
        to[size++] = *sign;
        at = sign + 1;
    }
    return size;
}
