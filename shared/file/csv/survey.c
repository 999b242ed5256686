#include "shared/file/csv/survey.h"

#include "shared/file/csv/dates.h"
#include "shared/file/csv/header.h"

constexpr size_t SAMPLED_ROWS = 100;
constexpr size_t MAX_TITLE_ROWS = 30;

// The first rows, as one delimiter splits them.
typedef struct {
    Dialect dialect;
    size_t rows;
    Mark marks[SAMPLED_ROWS];
    size_t cells[SAMPLED_ROWS];
    size_t filled[SAMPLED_ROWS];
    size_t header;  // which row
    bool confirmed; // it has the names in `types`, or the rows are as wide as `columns`
    size_t score;   // 0 unless the delimiter splits the header
} Sample;

bool head_next_row(Slab head, Dialect dialect, Row *row, Mark *mark, Mark *start) {
    const char *end = head.data + head.size;
    while (mark->offset < head.size) {
        row_scan(row, dialect, head.data + mark->offset, end);
        if (row->next == end && !head.last) {
            break;
        }
        *start = *mark;
        *mark = (Mark){(size_t)(row->next - head.data), mark->lines + row->lines, 0};
        if (row->quoting != QUOTING_SOUND || row_filled(row) > 0) {
            return true;
        }
    }
    return false;
}

static int compare_sizes(const void *left, const void *right) {
    return (*(const size_t *)left > *(const size_t *)right) -
           (*(const size_t *)left < *(const size_t *)right);
}

// The lower one of two.
static size_t median(const size_t *numbers, size_t count) {
    size_t sorted[SAMPLED_ROWS] = {};
    memcpy(sorted, numbers, count * sizeof *numbers);
    qsort(sorted, count, sizeof *sorted, compare_sizes);
    return sorted[count > 0 ? (count - 1) / 2 : 0];
}

static void scan_sampled(const Sample *sample, size_t index, Slab head, Row *row) {
    row_scan(row, sample->dialect, head.data + sample->marks[index].offset, head.data + head.size);
}

// A header fills as many cells as most rows do. A title fills fewer, even if delimiters pad it. The later
// half of the rows sets the measure, so that a long title does not.
static size_t header_width(const Sample *sample) {
    size_t from = sample->rows > 2 ? (sample->rows - 1) / 2 : 0;
    size_t widest = 0;
    for (size_t i = 0; i < sample->rows; i++) {
        widest = MAX(widest, sample->filled[i]);
    }
    size_t least = widest > 1 && median(sample->cells + from, sample->rows - from) > 1 ? 2 : 1;
    size_t usual = median(sample->filled + from, sample->rows - from);
    return MAX(least, usual);
}

static void place_header(Sample *sample, const FileInput *input, Slab head, Row *row) {
    size_t reach = MIN(sample->rows, value_missing(input->skip_lines) ? MAX_TITLE_ROWS : 1);
    size_t width = header_width(sample);
    for (size_t i = reach; i-- > 0;) {
        sample->header = sample->filled[i] >= width ? i : sample->header;
    }
    // Past two full rows, a cell with a column's name is only a value.
    for (size_t i = 0, full = 0; i < reach && full < 2 && !value_empty(input->types); i++) {
        full += sample->filled[i] >= width;
        scan_sampled(sample, i, head, row);
        if ((!sample->confirmed || sample->filled[i] >= width) &&
            header_has_types(row, sample->dialect, input->types)) {
            sample->header = i;
            sample->confirmed = true;
            if (sample->filled[i] > 1) {
                break;
            }
        }
    }
}

static size_t count_entries(Value array) {
    size_t count = 0;
    FOR_EACH_FIELD (entry, array) {
        count++;
    }
    return count;
}

static Sample take_sample(const FileInput *input, Slab head, Mark mark, char delimiter, Row *row) {
    Sample sample = {.dialect = {.delimiter = delimiter, .quotes = !input->plain_quotes}};
    bool sound[SAMPLED_ROWS] = {};
    for (; sample.rows < SAMPLED_ROWS &&
           head_next_row(head, sample.dialect, row, &mark, &sample.marks[sample.rows]);
         sample.rows++) {
        sample.cells[sample.rows] = row->count;
        sample.filled[sample.rows] = row_filled(row);
        sound[sample.rows] = row->quoting == QUOTING_SOUND;
    }
    size_t columns = count_entries(input->columns);
    if (columns == 0) {
        place_header(&sample, input, head, row);
    }
    size_t usual = median(sample.cells + sample.header, sample.rows - sample.header);
    if (columns > 0) {
        sample.confirmed = usual >= columns && median(sample.filled, sample.rows) <= columns;
    }
    if (columns > 0 ? columns > 1 && usual > 1 : sample.cells[sample.header] > 1) {
        sample.score = 1;
        for (size_t i = sample.header; i < sample.rows; i++) {
            sample.score += usual > 1 && sound[i] && sample.cells[i] == usual;
        }
    }
    return sample;
}

static const char *delimiter_spelling(char delimiter) {
    return delimiter == '\t' ? "tab" : delimiter == ',' ? "\",\"" : delimiter == ';' ? "\";\"" : "\"|\"";
}

static bool choose_delimiter(const FileInput *input, Slab head, Mark start, Row *row, Sample *best,
                             Error *error) {
    *best = take_sample(input, head, start, ',', row);
    char rival = 0;
    for (const char *delimiter = ";\t|"; *delimiter; delimiter++) {
        Sample sample = take_sample(input, head, start, *delimiter, row);
        if (sample.score == 0 || sample.confirmed < best->confirmed) {
            continue;
        }
        if (sample.confirmed > best->confirmed || sample.score > best->score) {
            *best = sample;
            rival = 0;
        } else if (sample.score == best->score) {
            rival = *delimiter;
        }
    }
    return !rival || FAIL(error, ERROR_PERMANENT,
                          "the rows split evenly in two ways; set `delimiter: %s` or `delimiter: %s`",
                          delimiter_spelling(best->dialect.delimiter), delimiter_spelling(rival));
}

static bool is_figure(Cell cell) {
    Span text = span_trim(cell.text);
    return csv_is_number(text) || !csv_date(text, nullptr, &(Zone){}, &(int64_t){0}) ||
           !csv_date(text, "%d/%m/%Y", &(Zone){}, &(int64_t){0}) ||
           !csv_date(text, "%m/%d/%Y", &(Zone){}, &(int64_t){0});
}

// How the header's cells compare with those right below them.
typedef struct {
    bool figure_above; // the header has a number or a date
    bool figure_alike; // with one just as long below it
    bool word_above_figure;
} Contrast;

static Contrast contrast_header(const Sample *sample, Slab head, Row *row) {
    Contrast contrast = {};
    if (sample->header + 1 >= sample->rows) {
        return contrast;
    }
    scan_sampled(sample, sample->header + 1, head, row);
    size_t count = MIN(MIN(row->count, sample->cells[sample->header]), row->room);
    g_autofree Cell *below = g_memdup2(row->cells, count * sizeof *below);
    scan_sampled(sample, sample->header, head, row);
    for (size_t i = 0; i < count; i++) {
        bool above = is_figure(row->cells[i]);
        bool under = is_figure(below[i]);
        contrast.figure_above |= above;
        contrast.figure_alike |= above && under && below[i].text.size == row->cells[i].text.size;
        contrast.word_above_figure |= !above && under && span_trim(row->cells[i].text).size > 0;
    }
    return contrast;
}

// Where neither `types` nor `skip_lines` vouches for the header, it has to look like one.
static bool check_header(const Sample *sample, Slab head, Row *row, Error *error) {
    Contrast contrast = contrast_header(sample, head, row);
    int64_t above = sample->marks[sample->header].lines;
    if (sample->header == 0) {
        return !contrast.figure_alike || contrast.word_above_figure ||
               FAIL(error, ERROR_PERMANENT,
                    "line %" PRId64
                    " looks like data, not like a header; name the columns in `columns: [...]`, "
                    "or set `skip_lines: %" PRId64 "` if it is the header",
                    above + 1, above);
    }
    size_t last_title = sample->header - 1;
    bool set_apart = above > sample->marks[last_title].lines + 1;
    bool padded = sample->filled[last_title] == 1 && sample->cells[last_title] > 1;
    bool slight = sample->filled[last_title] * 2 <= sample->filled[sample->header];
    return (!contrast.figure_above && (set_apart || padded || (slight && contrast.word_above_figure))) ||
           FAIL(error, ERROR_PERMANENT,
                "line %" PRId64 " has fewer cells than the rows below it; set `skip_lines: %" PRId64
                "` if it is a title and the header is on line %" PRId64 ", or `skip_lines: %" PRId64
                "` if it is the header",
                sample->marks[0].lines + 1, above, above + 1, sample->marks[0].lines);
}

// Excel's first line `sep=;`, which may be in quotes or padded with delimiters.
static char announced_delimiter(Slab head) {
    size_t at = head.size > 0 && head.data[0] == '"';
    if (head.size < at + 5 || g_ascii_strncasecmp(head.data + at, "sep=", 4) != 0) {
        return 0;
    }
    char delimiter = head.data[at + 4];
    bool usable = delimiter == '\t' || (g_ascii_ispunct(delimiter) && delimiter != '"');
    return usable ? delimiter : 0;
}

bool survey_take(const FileInput *input, Slab head, Row *row, Survey *survey, Error *error) {
    char delimiter = announced_delimiter(head);
    int64_t skipped = MAX(value_integer(input->skip_lines), delimiter ? 1 : 0);
    Mark start = rows_cut((Dialect){.delimiter = ','}, head, skipped);
    delimiter = input->delimiter ? input->delimiter : delimiter;
    delimiter = !delimiter && input->name.format == FORMAT_TSV ? '\t' : delimiter;
    start.records = 0;
    Sample sample;
    if (delimiter) {
        sample = take_sample(input, head, start, delimiter, row);
    } else if (!choose_delimiter(input, head, start, row, &sample, error)) {
        return false;
    }
    bool named = !value_missing(input->columns);
    size_t body = MIN(sample.header + !named, sample.rows);
    *survey = (Survey){sample.dialect, named || sample.rows == 0 ? start : sample.marks[sample.header],
                       median(sample.cells + body, sample.rows - body), sample.rows == 0};
    if (start.lines < skipped && !head.last) {
        return FAIL(error, ERROR_PERMANENT, "`skip_lines` reaches past the file's first MiB; lower it");
    }
    return named || sample.confirmed || !value_missing(input->skip_lines) ||
           check_header(&sample, head, row, error);
}
