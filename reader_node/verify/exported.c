#include "reader_node/verify/exported.h"

#include "reader_node/input/gunzip.h"
#include "shared/file/decoder.h"
#include "shared/file/encoder.h"
#include "shared/value/well_formed.h"

constexpr size_t READ_BYTES = 1 << 20;
constexpr uint32_t BINARY_HEAD = 5; // the length and the subtype

typedef struct {
    Source base;
    const FileOutput *output;
    const char *path;
    DiskFile *file;
    Gunzip *gunzip;
    size_t offset; // in the file, of what follows the window
    bool ended;
    Buffer window;
    size_t place; // in the window
    Buffer record;
} Exported;

Value exported_record(Buffer *buffer, bool is_header, const uint8_t *bytes, size_t size) {
    buffer->size = 0;
    buffer_open_document(buffer);
    const char *name = is_header ? "header" : "record";
    buffer_append_name(buffer, BSON_TYPE_BINARY, name, strlen(name));
    buffer_append(buffer, &(uint32_t){GUINT32_TO_LE((uint32_t)size)}, sizeof(uint32_t));
    *buffer_extend(buffer, 1) = BSON_SUBTYPE_BINARY;
    buffer_append(buffer, bytes, size);
    return buffer_close_document(buffer, 0);
}

Value exported_header(Buffer *buffer, const FileOutput *output) {
    FileOutput plain = *output;
    plain.name.gzipped = false;
    g_autoptr(Encoder) encoder = encoder_new(&plain);
    g_autoptr(GBytes) opening = encoder_opening(encoder);
    size_t size = 0;
    const uint8_t *bytes = g_bytes_get_data(opening, &size);
    return size > 0 ? exported_record(buffer, true, bytes, size) : (Value){};
}

void exported_describe(bson_t *line, const FileOutput *output, Value record) {
    FOR_EACH_FIELD (field, record) {
        const uint8_t *bytes = field.value.data + BINARY_HEAD;
        size_t size = field.value.size - BINARY_HEAD;
        bool is_bson = output->name.format == FORMAT_BSON;
        if (is_bson && document_is_readable(bytes, size)) {
            value_append_to(line, field.name, value_document(bytes));
        } else if (!is_bson && g_utf8_validate_len((const char *)bytes, size, nullptr)) {
            bson_append_utf8(line, field.name, -1, (const char *)bytes, (int)size);
        } else {
            value_append_to(line, field.name, field.value);
        }
    }
}

// A quote opens a cell only at its start, or right after the quote that closed it.
static size_t quoted_row_size(const uint8_t *bytes, size_t size, char delimiter) {
    bool quoted = false;
    bool may_open = true;
    size_t mark = strlen("\uFEFF");
    for (size_t index = size >= mark && memcmp(bytes, "\uFEFF", mark) == 0 ? mark : 0; index < size;
         index++) {
        if (bytes[index] == '"' && (quoted || may_open)) {
            quoted = !quoted;
            may_open = true;
        } else if (!quoted && bytes[index] == '\n') {
            return index + 1;
        } else {
            may_open = bytes[index] == (uint8_t)delimiter;
        }
    }
    return 0;
}

// 0 unless the bytes start with a whole one. The decoders would not do: they forgive what must be found here.
static size_t record_size(const FileOutput *output, const uint8_t *bytes, size_t size) {
    if (output->name.format == FORMAT_BSON) {
        return size >= 5 && read_uint32(bytes) >= 5 && read_uint32(bytes) <= size ? read_uint32(bytes) : 0;
    }
    const uint8_t *end = memchr(bytes, '\n', size);
    size_t line = end ? (size_t)(end - bytes) + 1 : 0;
    return file_format_is_table(output->name.format) && memchr(bytes, '"', line)
               ? quoted_row_size(bytes, size, output->delimiter)
               : line;
}

static bool read_more(Exported *file, Error *error) {
    Buffer *window = &file->window;
    window->size -= file->place;
    memmove(window->data, window->data + file->place, window->size);
    file->place = 0;
    size_t held = window->size;
    bool read = file->gunzip ? gunzip_read(file->gunzip, READ_BYTES, window, error)
                             : disk_file_read(file->file, file->offset, READ_BYTES, window, error);
    file->offset += window->size - held;
    file->ended = window->size - held < READ_BYTES;
    return read || FAIL_WITHIN(error, "%s", file->path);
}

static bool next(Source *self, Value *item, Error *error) {
    Exported *file = (Exported *)self;
    for (;;) {
        const uint8_t *bytes = file->window.data + file->place;
        size_t held = file->window.size - file->place;
        size_t size = record_size(file->output, bytes, held);
        // Bytes that end no record count as one, and so as extra.
        size = size == 0 && (file->ended || held > MAX_RECORD_BYTES) ? held : size;
        if (size > 0 || file->ended) {
            bool is_header = file->offset == held && file_format_is_table(file->output->name.format);
            *item = size > 0 ? exported_record(&file->record, is_header, bytes, size) : (Value){};
            file->place += size;
            return true;
        }
        if (!read_more(file, error)) {
            return false;
        }
    }
}

static void destroy(Source *self) {
    Exported *file = (Exported *)self;
    g_clear_pointer(&file->gunzip, gunzip_destroy);
    g_clear_pointer(&file->file, disk_file_destroy);
    buffer_release(&file->window);
    buffer_release(&file->record);
    g_free(file);
}

Source *exported_open(const FileOutput *output, const char *path, Error *error) {
    bool exists = g_file_test(path, G_FILE_TEST_EXISTS);
    DiskFile *opened = exists ? disk_file_open("/", path, error) : nullptr;
    if (exists && !opened) {
        error_prefix(error, "%s", path);
        return nullptr;
    }
    Exported *file = g_new(Exported, 1);
    *file = (Exported){.base = {next, destroy},
                       .output = output,
                       .path = path,
                       .file = opened,
                       .gunzip = opened && output->name.gzipped ? gunzip_new(opened) : nullptr,
                       .ended = !exists};
    buffer_grow(&file->window, READ_BYTES);
    return &file->base;
}
