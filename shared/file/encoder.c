#include "shared/file/encoder.h"

#include "shared/file/cell_encoder.h"
#include "shared/file/decoder.h"
#include "shared/file/json_text.h"
#include "shared/file/picker.h"
#include "shared/file/text_cell.h"

#define ZLIB_CONST
#include <zlib.h>

constexpr int GZIP_WINDOW_BITS = MAX_WBITS + 16; // zlib's way to ask for a gzip header, which has no time
constexpr int GZIP_MEMORY_LEVEL = 8;
constexpr uInt GZIP_STEP_BYTES = 64 << 10;

struct Encoder {
    const FileOutput *output;
    Picker *picker;     // for a table
    GPtrArray *columns; // their names
    Buffer scratch;
};

Encoder *encoder_new(const FileOutput *output) {
    Encoder *encoder = g_new(Encoder, 1);
    *encoder = (Encoder){output, .picker = picker_new(output->fields), .columns = g_ptr_array_new()};
    FOR_EACH_FIELD (entry, output->fields) {
        g_ptr_array_add(encoder->columns, (char *)value_text(entry.value));
    }
    return encoder;
}

void encoder_destroy(Encoder *encoder) {
    if (encoder) {
        picker_destroy(encoder->picker);
        g_ptr_array_unref(encoder->columns);
        buffer_release(&encoder->scratch);
        g_free(encoder);
    }
}

static bool add_row(Encoder *encoder, Value document, Buffer *text, Error *error) {
    const Value *values = picker_pick(encoder->picker, document);
    char delimiter = encoder->output->delimiter;
    size_t start = text->size;
    // A row that is too long already will be refused, so it need not grow.
    for (guint i = 0; i < encoder->columns->len && text->size - start <= MAX_RECORD_BYTES; i++) {
        if (i > 0) {
            append_byte(text, delimiter);
        }
        if (!cell_append(text, values[i], delimiter, &encoder->scratch, error)) {
            return FAIL_WITHIN(error, "field `%.100s`", (const char *)g_ptr_array_index(encoder->columns, i));
        }
    }
    // Readers pass over a blank line.
    if (text->size == start) {
        buffer_append(text, "\"\"", 2);
    }
    append_byte(text, '\n');
    return true;
}

static bool add_line(Encoder *, Value document, Buffer *text, Error *error) {
    bool added = json_text_append(text, document, error);
    append_byte(text, '\n');
    return added;
}

static bool add_bytes(Encoder *, Value document, Buffer *text, Error *error) {
    if (document.size > MAX_DOCUMENT_BYTES) {
        return FAIL(error, ERROR_ITEM,
                    "the result has %" PRIu32
                    " bytes, and mongorestore reads at most 16 MiB; make it smaller in "
                    "`process`",
                    document.size);
    }
    buffer_append(text, document.data, document.size);
    return true;
}

static bool (*const ADDERS[])(Encoder *encoder, Value document, Buffer *text, Error *error) = {
    [FORMAT_CSV] = add_row,
    [FORMAT_TSV] = add_row,
    [FORMAT_JSONL] = add_line,
    [FORMAT_BSON] = add_bytes,
};

bool encoder_add(Encoder *encoder, Value document, Buffer *text, Error *error) {
    size_t start = text->size;
    bool added = ADDERS[encoder->output->name.format](encoder, document, text, error) &&
                 (text->size - start <= MAX_RECORD_BYTES ||
                  FAIL(error, ERROR_ITEM,
                       "as text the result has more than %zu MiB, the limit of a record; make it smaller in "
                       "`process`, or write a .bson file",
                       MAX_RECORD_BYTES >> 20));
    if (!added) {
        text->size = start;
    }
    return added;
}

static Buffer gzip_member(const Buffer *text) {
    z_stream stream = {.next_in = text->data};
    if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, GZIP_WINDOW_BITS, GZIP_MEMORY_LEVEL,
                     Z_DEFAULT_STRATEGY) != Z_OK) {
        g_error("out of memory");
    }
    Buffer member = {};
    for (int outcome = Z_OK; outcome == Z_OK;) {
        size_t left = text->size - stream.total_in;
        stream.avail_in = (uInt)MIN(left, UINT_MAX);
        stream.next_out = buffer_extend(&member, GZIP_STEP_BYTES);
        stream.avail_out = GZIP_STEP_BYTES;
        outcome = deflate(&stream, stream.avail_in == left ? Z_FINISH : Z_NO_FLUSH);
        member.size -= stream.avail_out;
    }
    deflateEnd(&stream);
    return member;
}

GBytes *encoder_seal(const Encoder *encoder, Buffer *text) {
    Buffer piece = *text;
    if (encoder->output->name.gzipped) {
        piece = gzip_member(text);
        buffer_release(text);
    }
    *text = (Buffer){};
    // A piece may wait for its turn, and only its size counts against the budget.
    return g_bytes_new_take(g_realloc(piece.data, piece.size), piece.size);
}

GBytes *encoder_opening(const Encoder *encoder) {
    Buffer text = {};
    if (encoder->output->byte_order_mark) {
        buffer_append(&text, "\uFEFF", strlen("\uFEFF"));
    }
    char delimiter = encoder->output->delimiter;
    for (guint i = 0; i < encoder->columns->len; i++) {
        const char *name = g_ptr_array_index(encoder->columns, i);
        text_cell_append(&text, name, strlen(name), delimiter, &(Error){}); // file_output_read found it valid
        append_byte(&text, i + 1 < encoder->columns->len ? delimiter : '\n');
    }
    return encoder_seal(encoder, &text);
}
