#include "shared/file/csv/cells.h"
#include "shared/file/csv/csv.h"
#include "shared/file/csv/outline.h"

constexpr size_t ADDED_ID_BYTES = 17;
constexpr size_t MAX_EXCERPT_BYTES = 60;
static const char BYTE_ORDER_MARK[] = "\uFEFF";

typedef struct {
    Layout layout;
    Zone zone;
    GArray *outline;
    size_t growth; // the most by which a document exceeds its row
    Buffer document;
    Buffer cells; // the row's
    const RecordSink *sink;
    Row row;
    Mark mark;
    const char *non_ascii; // the next such byte
    const char *end;
} Parser;

static void parser_release(Parser *parser) {
    layout_release(&parser->layout);
    g_array_unref(parser->outline);
    buffer_release(&parser->document);
    buffer_release(&parser->cells);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Parser, parser_release)

[[gnu::format(printf, 3, 4)]] static void reject(const Parser *parser, size_t cell, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *reason = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    const Row *row = &parser->row;
    const char *name = cell < parser->layout.count ? parser->layout.columns[cell].name : "";
    g_autofree char *column =
        *name ? g_strdup_printf("%zu (`%s`)", cell + 1, name) : g_strdup_printf("%zu", cell + 1);
    Span before = row->text;
    if (cell < MIN(row->count, row->room)) {
        before.size = (size_t)(row->cells[cell].text.data - before.data);
    }
    parser->sink->bad(parser->sink->context, parser->mark, row->text.size, span_lines(before), column,
                      reason);
}

static void reject_cell(const Parser *parser, size_t cell, const char *fault) {
    Span text = span_trim(parser->row.cells[cell].text);
    g_autofree char *excerpt = g_utf8_make_valid(text.data, (gssize)MIN(text.size, MAX_EXCERPT_BYTES));
    reject(parser, cell, "`%s%s` %s", g_strdelimit(excerpt, "\r\n", ' '),
           text.size > MAX_EXCERPT_BYTES ? "..." : "", fault);
}

// In a file of one column, `""` is how an empty value differs from a blank line.
static bool is_blank(const Parser *parser) {
    const Row *row = &parser->row;
    if (parser->layout.count == 1 && row->count == 1 && row->cells[0].quoted) {
        return false;
    }
    if (row->count <= row->room) {
        return row_filled(row) == 0;
    }
    for (size_t i = 0; i < row->text.size; i++) {
        if (row->text.data[i] != parser->layout.dialect.delimiter && row->text.data[i] != ' ') {
            return false;
        }
    }
    return true;
}

// Where files were joined, the next one's byte order mark hides its first quote.
static Span past_byte_order_mark(Span text) {
    size_t size = strlen(BYTE_ORDER_MARK);
    if (text.size < size || memcmp(text.data, BYTE_ORDER_MARK, size) != 0) {
        return text;
    }
    bool quoted = text.size >= size + 2 && text.data[size] == '"' && text.data[text.size - 1] == '"';
    return (Span){text.data + size + quoted, text.size - size - (quoted ? 2 : 0)};
}

// With one column, such a row may as well be a value.
static bool repeats_header(const Parser *parser) {
    const Layout *layout = &parser->layout;
    if (layout->count < 2 || parser->row.count < layout->count) {
        return false;
    }
    for (size_t i = 0; i < layout->count; i++) {
        if (!span_spells(span_trim(past_byte_order_mark(parser->row.cells[i].text)),
                         layout->columns[i].heading)) {
            return false;
        }
    }
    return true;
}

// An empty cell too many is not let pass, as it may come from a comma that lacks its quotes.
static bool check_width(const Parser *parser) {
    const Layout *layout = &parser->layout;
    const Row *row = &parser->row;
    if (row->count < layout->count) {
        reject(parser, row->count, "the row has %zu %s, but there are %zu columns", row->count,
               row->count == 1 ? "cell" : "cells", layout->count);
        return false;
    }
    if (row->count > layout->count && (row->count > layout->most_cells || row_filled(row) > layout->count)) {
        reject(parser, layout->count,
               "the row has %zu cells, but there %s %zu %s; a cell that holds the delimiter needs quotes",
               row->count, layout->count == 1 ? "is" : "are", layout->count,
               layout->count == 1 ? "column" : "columns");
        return false;
    }
    return true;
}

static bool check_encoding(Parser *parser) {
    const Row *row = &parser->row;
    if (parser->non_ascii >= row->next) {
        return true;
    }
    parser->non_ascii = find_non_ascii(row->next, parser->end);
    if (span_is_utf8(row->text)) {
        return true;
    }
    size_t cell = 0;
    while (cell + 1 < MIN(row->count, row->room) && span_is_utf8(row->cells[cell].text)) {
        cell++;
    }
    reject(parser, cell,
           "the text is not valid UTF-8; if the file has another encoding, name it, as in `encoding: "
           "windows-1252`");
    return false;
}

static bool check_unnamed(const Parser *parser) {
    for (size_t i = 0; i < parser->layout.count; i++) {
        if (!*parser->layout.columns[i].name && span_trim(parser->row.cells[i].text).size > 0) {
            reject_cell(parser, i,
                        "is in a column that has no name; name it in the header, or name all in `columns`");
            return false;
        }
    }
    return true;
}

static uint8_t *close_document(uint8_t *start, uint8_t *at) {
    *at++ = 0;
    uint32_t size = GUINT32_TO_LE((uint32_t)(at - start));
    memcpy(start, &size, sizeof size);
    return at;
}

static void deliver(Parser *parser) {
    parser->document.size = 0;
    uint8_t *start = buffer_extend(&parser->document, parser->row.text.size + parser->growth);
    uint8_t *at = start + 4;
    Stroke *strokes = (Stroke *)parser->outline->data;
    for (guint i = 0, count = parser->outline->len; i < count; i++) {
        Stroke *stroke = &strokes[i];
        if (stroke->kind == STROKE_CLOSE) {
            at = close_document(start + strokes[stroke->index].start, at);
            continue;
        }
        uint8_t *type = at;
        at = mempcpy(at + 1, stroke->name.data, stroke->name.size);
        *at++ = 0;
        Converted value = {BSON_TYPE_DOCUMENT, 4, nullptr};
        if (stroke->kind == STROKE_OPEN) {
            stroke->start = (size_t)(at - start);
        } else {
            value = cell_convert(&parser->row.cells[stroke->index], &parser->layout.columns[stroke->index],
                                 &parser->layout, &parser->zone, at);
        }
        if (value.fault) {
            reject_cell(parser, stroke->index, value.fault);
            return;
        }
        *type = (uint8_t)value.type;
        at += value.size;
    }
    size_t size = (size_t)(close_document(start, at) - start) + (parser->layout.has_id ? 0 : ADDED_ID_BYTES);
    if (size > MAX_DOCUMENT_BYTES) {
        parser->sink->bad(parser->sink->context, parser->mark, parser->row.text.size, 0, nullptr,
                          "the row makes a document of more than 16 MiB, which is MongoDB's limit");
    } else {
        parser->sink->good(parser->sink->context, parser->mark, value_document(start));
    }
}

static bool take_row(Parser *parser, Error *error) {
    const Row *row = &parser->row;
    if (row->quoting >= QUOTING_RUNAWAY) {
        return FAIL(
            error, ERROR_PERMANENT,
            "the quote that opens column %zu %s; close it, or set `quotes: false` if quotes are plain text",
            row->misquoted + 1,
            row->quoting == QUOTING_OPEN
                ? "is not closed before the file ends"
                : "is probably not closed, as it runs over a line's end and stops within a cell");
    }
    if (row->quoting == QUOTING_STRAY) {
        reject(parser, row->misquoted,
               "text follows the closing quote; double a quote within quotes, or set `quotes: false` if "
               "quotes are plain text");
    } else if (!is_blank(parser) && !repeats_header(parser) && check_encoding(parser) &&
               check_width(parser) && check_unnamed(parser)) {
        deliver(parser);
    }
    return true;
}

bool csv_parse(const FileInput *input, Value stored, Slab slab, const RecordSink *sink, Mark *failed_at,
               Error *error) {
    g_auto(Parser) parser = {
        .layout = layout_load(stored), .sink = sink, .growth = 5, .end = slab.data + slab.size};
    parser.outline = outline_new(&parser.layout);
    for (guint i = 0; i < parser.outline->len; i++) {
        parser.growth += g_array_index(parser.outline, Stroke, i).name.size + 2 + MAX_CELL_GROWTH;
    }
    parser.row = (Row){.cells = (Cell *)buffer_extend(&parser.cells, parser.layout.most_cells * sizeof(Cell)),
                       .room = parser.layout.most_cells};
    parser.non_ascii = find_non_ascii(slab.data, parser.end);
    *failed_at = (Mark){};
    if (input->timezone && !zone_parse(input->timezone, &parser.zone, error)) {
        error->kind = ERROR_PERMANENT;
        return false;
    }
    while (parser.mark.offset < slab.size) {
        row_scan(&parser.row, parser.layout.dialect, slab.data + parser.mark.offset, parser.end);
        if (!take_row(&parser, error)) {
            *failed_at = parser.mark;
            return false;
        }
        parser.mark = (Mark){(size_t)(parser.row.next - slab.data), parser.mark.lines + parser.row.lines,
                             parser.mark.records + 1};
    }
    return true;
}
