#include "shared/file/csv/csv.h"
#include "shared/file/csv/header.h"
#include "shared/file/csv/mentions.h"
#include "shared/file/csv/survey.h"

static bool report_encoding(int64_t line, Error *error) {
    return FAIL(error, ERROR_PERMANENT,
                "line %" PRId64
                " is not valid UTF-8; name the file's encoding, as in `encoding: windows-1252` "
                "(Excel in the West), `cp949` or `shift_jis`",
                line);
}

// One damaged row, or a few among many that are UTF-8, are only bad records.
static bool check_text(Slab head, Error *error) {
    Row line = {.cells = &(Cell){}, .room = 1};
    size_t valid = 0;
    size_t invalid = 0;
    int64_t first_invalid = 0;
    for (Mark mark = {}, start = {};
         head_next_row(head, (Dialect){.delimiter = ','}, &line, &mark, &start);) {
        if (start.offset == 0 && memchr(line.text.data, 0, line.text.size)) {
            return FAIL(error, ERROR_PERMANENT,
                        "line 1 holds a NUL character; if the file is UTF-16, set `encoding: utf-16le` or "
                        "`utf-16be`");
        }
        if (!span_is_utf8(line.text)) {
            first_invalid = invalid++ == 0 ? start.lines + 1 : first_invalid;
        } else {
            valid += find_non_ascii(line.text.data, line.next) < line.next;
        }
    }
    return invalid < 2 || invalid <= valid || report_encoding(first_invalid, error);
}

static bool check_header_row(const Row *row, int64_t line, Error *error) {
    if (row->quoting != QUOTING_SOUND) {
        return FAIL(error, ERROR_PERMANENT,
                    "the header on line %" PRId64
                    " has a quote in column %zu that is not closed at the cell's "
                    "end; correct it, or set `delimiter`, `skip_lines` or `quotes: false`",
                    line, row->misquoted + 1);
    }
    if (row->count > MAX_COLUMNS) {
        return FAIL(error, ERROR_PERMANENT,
                    "the header on line %" PRId64 " has %zu columns, and the limit is %u", line, row->count,
                    MAX_COLUMNS);
    }
    if (memchr(row->text.data, 0, row->text.size)) {
        return FAIL(error, ERROR_PERMANENT,
                    "the header on line %" PRId64 " holds a NUL character; remove it, or set `encoding`",
                    line);
    }
    return span_is_utf8(row->text) || report_encoding(line, error);
}

static bool is_numeric(ColumnType type) {
    return type == COLUMN_INT || type == COLUMN_LONG || type == COLUMN_DOUBLE || type == COLUMN_DECIMAL;
}

// What the numbers in the head show.
typedef struct {
    size_t points;
    size_t commas;
    bool grouped; // one has the other sign between its thousands
} Marks;

static void count_mark(Marks *marks, Span text) {
    char shown = csv_mark_shown(text);
    marks->points += shown == '.';
    marks->commas += shown == ',';
    marks->grouped |= shown && memchr(text.data, shown == '.' ? ',' : '.', text.size);
}

// Semicolons are what spreadsheets use where the comma is the decimal mark, so no mark is presumed there.
static Notation settle_notation(const FileInput *input, char delimiter, Marks marks) {
    if (input->decimal_mark) {
        return (Notation){input->decimal_mark, true};
    }
    if (marks.points + marks.commas == 0) {
        return (Notation){delimiter == ';' ? 0 : '.', false};
    }
    return (Notation){marks.commas > marks.points ? ',' : '.',
                      marks.grouped && (marks.points == 0 || marks.commas == 0)};
}

// Finds the decimal mark, and values that have no name to go under.
static bool study_rows(const FileInput *input, Slab head, Mark mark, Row *row, Layout *layout, Error *error) {
    Marks marks = {};
    for (Mark start = {}; head_next_row(head, layout->dialect, row, &mark, &start);) {
        if (row->quoting != QUOTING_SOUND || row->count < layout->count || row_filled(row) > layout->count) {
            continue;
        }
        for (size_t i = 0; i < layout->count; i++) {
            Span text = span_trim(row->cells[i].text);
            if (!*layout->columns[i].name && text.size > 0) {
                return FAIL(error, ERROR_PERMANENT,
                            "column %zu has no name in the header, but a value on line %" PRId64
                            "; name it there, or name all in `columns: [...]` and pass over the header with "
                            "`skip_lines`",
                            i + 1, start.lines + 1);
            }
            if (is_numeric(layout->columns[i].type)) {
                count_mark(&marks, text);
            }
        }
    }
    layout->notation = settle_notation(input, layout->dialect.delimiter, marks);
    return true;
}

// Whether a space follows every delimiter in the head, as in `a, b`, but perhaps one that ends a row.
static bool is_spaced(Slab head, Mark mark, Dialect dialect, Row *row) {
    bool seen = false;
    while (dialect.delimiter != ' ' && head_next_row(head, dialect, row, &mark, &(Mark){})) {
        size_t filled = row_filled(row);
        for (size_t i = 1; i < MIN(filled, row->room); i++) {
            const Cell *cell = &row->cells[i];
            if (cell->quoted ? cell->text.data[-2] != ' ' : cell->text.size == 0 || *cell->text.data != ' ') {
                return false;
            }
            seen = true;
        }
    }
    return seen;
}

static bool lay_out(const FileInput *input, Slab head, Row *row, Layout *layout, GStringChunk *texts,
                    Mark *first, Error *error) {
    Survey survey = {};
    if (!check_text(head, error) || !survey_take(input, head, row, &survey, error)) {
        return false;
    }
    bool named = !value_missing(input->columns);
    layout->dialect = survey.dialect;
    layout->dialect.spaced = is_spaced(head, survey.header, survey.dialect, row);
    layout->most_cells = MIN(survey.usual_cells, MAX_COLUMNS);
    *first = survey.header;
    if (survey.empty && !named) {
        return head.last || FAIL(error, ERROR_PERMANENT,
                                 "no header ends within the file's first MiB; if it has a quote that is not "
                                 "closed, close it or set `quotes: false`");
    }
    Mark below = survey.header;
    if (head_next_row(head, layout->dialect, row, &below, &(Mark){})) {
        layout->dialect.folds_crlf = row->next - row->text.data == (ptrdiff_t)row->text.size + 2;
    }
    if (!named) {
        *first = below;
        layout->most_cells = MAX(layout->most_cells, row->count);
    }
    return (named || check_header_row(row, survey.header.lines + 1, error)) &&
           header_read(input, named ? nullptr : row, layout, texts, error) &&
           mentions_check(input->step, layout, error) && study_rows(input, head, *first, row, layout, error);
}

bson_t *csv_inspect(const FileInput *input, Slab head, Mark *first, Error *error) {

    g_autoptr(GStringChunk) texts = g_string_chunk_new(1024);
    g_auto(Layout) layout = {};
    Row row = {.cells = g_new(Cell, MAX_COLUMNS), .room = MAX_COLUMNS};
    bool laid_out = lay_out(input, head, &row, &layout, texts, first, error);
    g_free(row.cells);
    return laid_out ? layout_store(&layout) : nullptr;
}
