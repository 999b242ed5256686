// zlib's own gzread would take damage at the start of a later member for the end of the file.
#include "reader_node/input/gunzip.h"

#include <zlib.h>

constexpr size_t READ_AT_ONCE = 128 << 10;
constexpr int GZIP_ONLY = MAX_WBITS + 16;

struct Gunzip {
    const DiskFile *file;
    size_t offset;
    Buffer packed;
    z_stream stream;
    bool between_members;
};

Gunzip *gunzip_new(const DiskFile *file) {
    Gunzip *gunzip = g_new0(Gunzip, 1);
    gunzip->file = file;
    if (inflateInit2(&gunzip->stream, GZIP_ONLY) != Z_OK) {
        g_error("no memory for zlib");
    }
    return gunzip;
}

void gunzip_destroy(Gunzip *gunzip) {
    inflateEnd(&gunzip->stream);
    buffer_release(&gunzip->packed);
    g_free(gunzip);
}

static bool refill(Gunzip *gunzip, Error *error) {
    gunzip->packed.size = 0;
    if (!disk_file_read(gunzip->file, gunzip->offset, READ_AT_ONCE, &gunzip->packed, error)) {
        return false;
    }
    gunzip->offset += gunzip->packed.size;
    gunzip->stream.next_in = gunzip->packed.data;
    gunzip->stream.avail_in = (uInt)gunzip->packed.size;
    return true;
}

bool gunzip_read(Gunzip *gunzip, size_t size, Buffer *into, Error *error) {
    z_stream *stream = &gunzip->stream;
    stream->next_out = buffer_extend(into, size);
    stream->avail_out = (uInt)size;
    while (stream->avail_out > 0) {
        if (stream->avail_in == 0 && !refill(gunzip, error)) {
            return false;
        }
        if (stream->avail_in == 0 && gunzip->between_members) {
            break;
        }
        int status = inflate(stream, Z_NO_FLUSH);
        gunzip->between_members = status == Z_STREAM_END;
        if (gunzip->between_members) {
            inflateReset(stream);
        } else if (status == Z_BUF_ERROR) {
            return FAIL(error, ERROR_PERMANENT, "the gzip data is cut short; get a whole copy of the file");
        } else if (status != Z_OK) {
            return FAIL(error, ERROR_PERMANENT, "the gzip data is damaged (%s); get a sound copy of the file",
                        stream->msg ? stream->msg : zError(status));
        }
    }
    into->size -= stream->avail_out;
    return true;
}

size_t gunzip_consumed(const Gunzip *gunzip) {
    return gunzip->offset - gunzip->stream.avail_in;
}
