#include "reader_node/input/sniff.h"

#include "shared/value/well_formed.h"

typedef struct {
    const char *bytes;
    size_t size;
    const char *meaning;
} Signature;

#define SIGNATURE(bytes, meaning) {bytes, sizeof(bytes) - 1, meaning}

// The mark of UTF-32LE starts with that of UTF-16LE.
static const Signature MARKS[] = {
    SIGNATURE("\xEF\xBB\xBF", "UTF-8"),    SIGNATURE("\xFF\xFE\0\0", "UTF-32LE"),
    SIGNATURE("\0\0\xFE\xFF", "UTF-32BE"), SIGNATURE("\xFF\xFE", "UTF-16LE"),
    SIGNATURE("\xFE\xFF", "UTF-16BE"),     {},
};

// None of them is a possible length of a BSON document.
static const Signature CONTAINERS[] = {
    SIGNATURE("PK\3\4", "a zip archive, or a workbook such as .xlsx; unpack it, or save the sheet as CSV"),
    SIGNATURE("\xD0\xCF\x11\xE0", "an Excel workbook (.xls); save the sheet as CSV"),
    SIGNATURE("\x28\xB5\x2F\xFD", "compressed with zstd; unpack it, or use gzip"),
    SIGNATURE("\3757zXZ", "compressed with xz; unpack it, or use gzip"),
    SIGNATURE("BZh91AY&SY", "compressed with bzip2; unpack it, or use gzip"),
    SIGNATURE("7z\xBC\xAF", "a 7-Zip archive; unpack it"),
    SIGNATURE("PAR1\x15", "a Parquet file; export it as CSV or JSON Lines"),
    SIGNATURE("%PDF-", "a PDF document; get its data as CSV or JSON Lines"),
    {},
};

static bool has_at(Slab head, size_t offset, const char *bytes, size_t size) {
    return head.size >= offset + size && memcmp(head.data + offset, bytes, size) == 0;
}

// The table's empty last row, if no other fits.
static const Signature *find_signature(const Signature *table, Slab head) {
    while (table->bytes && !has_at(head, 0, table->bytes, table->size)) {
        table++;
    }
    return table;
}

ByteOrderMark sniff_byte_order_mark(Slab head) {
    const Signature *mark = find_signature(MARKS, head);
    return (ByteOrderMark){mark->meaning, mark->size};
}

bool sniff_check_container(Slab head, Error *error) {
    const char *meaning = find_signature(CONTAINERS, head)->meaning;
    return !meaning || FAIL(error, ERROR_PERMANENT, "this is %s", meaning);
}

// Some control characters serve as delimiters, or shift between character sets.
static bool is_foreign_to_text(uint8_t byte) {
    return byte == 0 || (byte < 0x1A && !strchr("\1\t\n\v\f\r\16\17", byte));
}

static bool starts_with_document(Slab head) {
    const uint8_t *bytes = (const uint8_t *)head.data;
    return head.size >= 4 && read_uint32(bytes) <= head.size &&
           document_is_well_formed(bytes, read_uint32(bytes), CHECKED_LEVELS);
}

bool sniff_check_text(Slab head, Error *error) {
    constexpr size_t TAR_MAGIC_OFFSET = 257;
    constexpr size_t STRAY_BYTES = 3;
    size_t foreign = 0;
    size_t zeros[2] = {}; // at even and at odd offsets
    for (size_t offset = 0; offset < head.size; offset++) {
        foreign += is_foreign_to_text((uint8_t)head.data[offset]);
        zeros[offset % 2] += head.data[offset] == 0;
    }
    if (starts_with_document(head)) {
        return FAIL(error, ERROR_PERMANENT, "this is BSON; set `format: bson`");
    }
    // A stray byte spoils only its own record. Random bytes have about 7 in 100.
    if (foreign <= STRAY_BYTES || foreign * 25 < head.size) {
        return true;
    }
    if (has_at(head, TAR_MAGIC_OFFSET, "ustar", strlen("ustar"))) {
        return FAIL(error, ERROR_PERMANENT, "this is a tar archive; unpack it");
    }
    if (MAX(zeros[0], zeros[1]) > 8 * MIN(zeros[0], zeros[1]) && zeros[0] + zeros[1] > foreign / 4) {
        return FAIL(error, ERROR_PERMANENT,
                    "this looks like UTF-16 with no byte order mark; set `encoding: UTF-16%s`",
                    zeros[1] > zeros[0] ? "LE" : "BE");
    }
    return FAIL(error, ERROR_PERMANENT,
                "this is binary data, not text; check that it is the right file, and its `format` and "
                "`encoding`");
}
