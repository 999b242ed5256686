#include "reader_node/input/content.h"

#include "reader_node/input/gunzip.h"
#include "reader_node/input/recoder.h"
#include "reader_node/input/sniff.h"
#include "shared/value/well_formed.h"

constexpr size_t BLOCK_BYTES = 64 << 10;
// A BSON document of this size starts as gzip does.
constexpr size_t LOOKALIKE_BYTES = 0x088B1F;

struct Content {
    const DiskFile *file;
    size_t offset;    // in the file, unless it is gzipped
    Gunzip *gunzip;   // or nullptr
    Recoder *recoder; // or nullptr
    Buffer foreign;   // read, but not yet converted
    bool ended;

    Buffer window;
    size_t start;  // the window's bytes before this are used up
    size_t passed; // all bytes that were taken or skipped
};

static size_t available(const Content *content) {
    return content->window.size - content->start;
}

static Slab view(const Content *content, size_t size) {
    return (Slab){(const char *)content->window.data + content->start, MIN(size, available(content)),
                  content->ended && available(content) <= size};
}

static bool read_unconverted(Content *content, size_t size, Buffer *into, Error *error) {
    size_t before = into->size;
    bool read = content->gunzip ? gunzip_read(content->gunzip, size, into, error)
                                : disk_file_read(content->file, content->offset, size, into, error);
    content->offset += into->size - before;
    content->ended = into->size - before < size;
    return read;
}

static bool read_more(Content *content, size_t size, Error *error) {
    if (!content->recoder) {
        return read_unconverted(content, size, &content->window, error);
    }
    if (!read_unconverted(content, BLOCK_BYTES, &content->foreign, error)) {
        return false;
    }
    recoder_convert(content->recoder, &content->foreign, content->ended, &content->window);
    return true;
}

bool content_peek(Content *content, size_t size, Slab *slab, Error *error) {
    // Only once half is used up, or small slabs would each move the whole window.
    if (content->start > 0 && content->start >= available(content)) {
        memmove(content->window.data, content->window.data + content->start, available(content));
        content->window.size -= content->start;
        content->start = 0;
    }
    // One byte more tells whether these are the last.
    while (!content->ended && available(content) <= size) {
        if (!read_more(content, MAX(size + 1 - available(content), SNIFFED_BYTES), error)) {
            return false;
        }
    }
    *slab = view(content, size);
    return true;
}

// The larger part stays where it is, and the smaller one is copied.
GBytes *content_take(Content *content, size_t size) {
    Buffer whole = content->window;
    content->passed += size;
    if (content->start > 0 || size <= whole.size / 2) {
        content->start += size;
        return g_bytes_new(whole.data + content->start - size, size);
    }
    content->window = (Buffer){};
    buffer_grow(&content->window, whole.size);
    buffer_append(&content->window, whole.data + size, whole.size - size);
    // Shrunk to fit, it would leave a hole in the heap that is just too small for the next window.
    return g_bytes_new_take(whole.data, size);
}

bool content_skip(Content *content, size_t size, Error *error) {
    content->passed += size;
    if (!content->gunzip && !content->recoder && size > available(content)) {
        content->offset += size - available(content);
        content->start = content->window.size;
        return true;
    }
    for (Slab slab = {}; size > 0 && !slab.last; size -= slab.size) {
        if (!content_peek(content, MIN(size, BLOCK_BYTES), &slab, error)) {
            return false;
        }
        content->start += slab.size;
    }
    return size == 0 || FAIL(error, ERROR_PERMANENT, "the file ends before the place from which to resume");
}

bool content_check_rest(Content *content, Error *error) {
    while (content->gunzip && !content->ended) {
        content->foreign.size = 0;
        if (!read_unconverted(content, BLOCK_BYTES, &content->foreign, error)) {
            return false;
        }
    }
    return true;
}

double content_progress(const Content *content) {
    size_t read = content->gunzip ? gunzip_consumed(content->gunzip) : content->offset;
    if (available(content) == 0 && content->ended) {
        return 1;
    }
    return (double)read / (double)disk_file_size(content->file) * (double)content->passed /
           (double)(content->passed + available(content));
}

static bool detect_gzip(Content *content, const FileName *name, Error *error) {
    static const uint8_t MAGIC[] = {0x1F, 0x8B, 0x08};
    g_auto(Buffer) head = {};
    bool may_be_bson = name->format == FORMAT_BSON;
    if (!disk_file_read(content->file, 0, may_be_bson ? LOOKALIKE_BYTES : sizeof MAGIC, &head, error)) {
        return false;
    }
    bool gzipped = head.size < sizeof MAGIC ? name->gzipped : memcmp(head.data, MAGIC, sizeof MAGIC) == 0;
    if (gzipped && !(may_be_bson && document_is_well_formed(head.data, head.size, CHECKED_LEVELS))) {
        content->gunzip = gunzip_new(content->file);
    }
    return true;
}

static bool is_utf8(const char *encoding) {
    return !encoding || g_ascii_strcasecmp(encoding, "UTF-8") == 0 ||
           g_ascii_strcasecmp(encoding, "UTF8") == 0;
}

static bool check_unmarked(const Recoder *recoder, Slab head, Error *error) {
    if (!recoder_is_wide(recoder)) {
        return sniff_check_text(head, error);
    }
    // Any delimiter or line break has a zero byte.
    return head.size == 0 || memchr(head.data, 0, head.size) ||
           FAIL(error, ERROR_PERMANENT,
                "this is not UTF-16 or UTF-32, as it has no zero bytes; check `encoding`");
}

static bool detect_encoding(Content *content, const char *stated, Slab head, Error *error) {
    ByteOrderMark mark = sniff_byte_order_mark(head);
    const char *encoding = mark.encoding ? mark.encoding : stated;
    content->start = mark.size;
    if (is_utf8(encoding)) {
        return mark.encoding || sniff_check_text(head, error);
    }
    content->recoder = recoder_new(encoding, error);
    if (!content->recoder || !(mark.encoding || check_unmarked(content->recoder, head, error))) {
        return false;
    }
    buffer_append(&content->foreign, content->window.data + content->start, available(content));
    content->window.size = content->start = 0;
    recoder_convert(content->recoder, &content->foreign, content->ended, &content->window);
    return true;
}

Content *content_open(const FileInput *input, const DiskFile *file, Error *error) {
    g_autoptr(Content) content = g_new0(Content, 1);
    content->file = file;
    Slab head;
    bool opened =
        detect_gzip(content, &input->name, error) && content_peek(content, SNIFFED_BYTES, &head, error) &&
        sniff_check_container(head, error) &&
        (input->name.format == FORMAT_BSON || detect_encoding(content, input->encoding, head, error));
    return opened ? g_steal_pointer(&content) : nullptr;
}

void content_destroy(Content *content) {
    g_clear_pointer(&content->gunzip, gunzip_destroy);
    g_clear_pointer(&content->recoder, recoder_destroy);
    buffer_release(&content->foreign);
    buffer_release(&content->window);
    g_free(content);
}
