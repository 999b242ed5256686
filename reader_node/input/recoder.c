#include "reader_node/input/recoder.h"

#include <errno.h>

constexpr uint8_t NEVER_IN_UTF8 = 0xFF;
constexpr size_t SPARE_BYTES = 64;

struct Recoder {
    GIConv converter;
    size_t unit; // the bytes of the shortest character
};

static size_t encoded_size(const char *text, const char *encoding) {
    size_t size = 0;
    g_free(g_convert(text, -1, encoding, "UTF-8", nullptr, &size, nullptr));
    return size;
}

Recoder *recoder_new(const char *encoding, Error *error) {
    size_t one = encoded_size("0", encoding);
    size_t unit = encoded_size("00", encoding) - one;
    // An encoding that writes a mark first would otherwise guess the order of bytes.
    if (unit > 1 && one > unit) {
        error_set(error, ERROR_PERMANENT, nullptr,
                  "the file has no byte order mark, so `encoding` must say the order, as UTF-%zuLE or "
                  "UTF-%zuBE",
                  unit * CHAR_BIT, unit * CHAR_BIT);
        return nullptr;
    }
    GIConv converter = g_iconv_open("UTF-8", encoding);
    if (converter == (GIConv)-1) {
        error_set(error, ERROR_PERMANENT, nullptr, "the encoding `%s` is not known; `iconv -l` lists them",
                  encoding);
        return nullptr;
    }
    Recoder *recoder = g_new(Recoder, 1);
    *recoder = (Recoder){converter, MAX(unit, 1)};
    return recoder;
}

void recoder_destroy(Recoder *recoder) {
    g_iconv_close(recoder->converter);
    g_free(recoder);
}

bool recoder_is_wide(const Recoder *recoder) {
    return recoder->unit > 1;
}

// 0, or iconv's errno. With no bytes, it brings out a letter that was waiting for its accent.
static int convert_some(Recoder *recoder, char **bytes, size_t *left, Buffer *into) {
    size_t room = (2 * *left) + SPARE_BYTES;
    char *output = (char *)buffer_extend(into, room);
    int failure = g_iconv(recoder->converter, bytes, left, &output, &room) == (size_t)-1 ? errno : 0;
    into->size -= room;
    return failure;
}

void recoder_convert(Recoder *recoder, Buffer *foreign, bool last, Buffer *into) {
    char *bytes = (char *)foreign->data;
    size_t left = foreign->size;
    while (left > 0) {
        int failure = convert_some(recoder, &bytes, &left, into);
        if (failure == EINVAL && !last) {
            memmove(foreign->data, bytes, left);
            break;
        }
        if (failure != 0 && failure != E2BIG) {
            *buffer_extend(into, 1) = NEVER_IN_UTF8;
            size_t skipped = MIN(recoder->unit, left);
            bytes += skipped;
            left -= skipped;
        }
    }
    foreign->size = left;
    if (last) {
        convert_some(recoder, nullptr, &left, into);
    }
}
