// Documents end to end, as mongodump writes them. Only their lengths say where they end, so nothing after an
// impossible length can be trusted.
#include "shared/file/decoder.h"
#include "shared/value/well_formed.h"

// The server's own documents, such as the oplog's, may be that much larger than a user's.
constexpr size_t LONGEST_DOCUMENT = MAX_DOCUMENT_BYTES + (16 << 10);
constexpr size_t SHORTEST_DOCUMENT = 5;
constexpr uint32_t ARCHIVE_MAGIC = 0x8199e26d;

static const uint8_t *bytes_at(Slab slab, size_t offset) {
    return (const uint8_t *)slab.data + offset;
}

static bool length_is_impossible(Slab slab, size_t offset) {
    if (slab.size - offset < sizeof(uint32_t)) {
        return false;
    }
    size_t length = read_uint32(bytes_at(slab, offset));
    return length < SHORTEST_DOCUMENT || length > LONGEST_DOCUMENT;
}

// 0 unless a whole document lies there.
static size_t whole_length(Slab slab, size_t offset) {
    size_t left = slab.size - offset;
    if (left < SHORTEST_DOCUMENT || length_is_impossible(slab, offset)) {
        return 0;
    }
    size_t length = read_uint32(bytes_at(slab, offset));
    return length <= left ? length : 0;
}

static bson_t *inspect(const FileInput *, Slab head, Mark *first, Error *error) {
    *first = (Mark){};
    if (!length_is_impossible(head, 0)) {
        return BCON_NEW("has_id", BCON_BOOL(true));
    }
    error_set(error, ERROR_PERMANENT, nullptr, "%s",
              read_uint32(bytes_at(head, 0)) == ARCHIVE_MAGIC
                  ? "this is an archive from `mongodump --archive`; dump with `--out` instead, and read the "
                    "collection's .bson file"
                  : "this is not BSON, as it does not start with a document's length; if it is text, set "
                    "`format` to csv, tsv, jsonl or json");
    return nullptr;
}

static Mark cut(Value, Slab slab, int64_t most_records) {
    Mark mark = {};
    while (mark.offset < slab.size && mark.records < most_records) {
        size_t length = whole_length(slab, mark.offset);
        if (length == 0 && !slab.last) {
            break;
        }
        mark.offset = length ? mark.offset + length : slab.size;
        mark.records++;
    }
    return mark;
}

static bool parse(const FileInput *, Value, Slab slab, const RecordSink *sink, Mark *failed_at,
                  Error *error) {
    for (Mark mark = {}; mark.offset < slab.size; mark.records++) {
        size_t length = whole_length(slab, mark.offset);
        if (length == 0) {
            *failed_at = mark;
            return FAIL(error, ERROR_PERMANENT, "%s; get a sound copy of the file",
                        length_is_impossible(slab, mark.offset)
                            ? "the document's length is impossible, so the file is damaged"
                            : "the file ends within this document, so it is cut short or damaged");
        }
        const uint8_t *document = bytes_at(slab, mark.offset);
        if (document_is_well_formed(document, length, CHECKED_LEVELS)) {
            sink->good(sink->context, mark, value_document(document));
        } else {
            sink->bad(sink->context, mark, length, 0, nullptr,
                      "the document is damaged, or nested far too deeply");
        }
        mark.offset += length;
    }
    return true;
}

const Decoder BSON_DECODER = {
    .inspect = inspect,
    .cut = cut,
    .parse = parse,
    .endless_record = "the document's length is impossible, so the file is damaged; get a sound copy of it",
};
