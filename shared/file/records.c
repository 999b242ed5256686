#include "shared/file/records.h"

#include "shared/file/mark.h"
#include "shared/value/buffer.h"

#include <xxhash.h>

constexpr size_t NUMBER_BYTES = 5;

typedef struct {
    Mark mark;          // from the file's start
    int64_t line;       // of the fault, counted from the mark's
    const char *column; // or nullptr
    const char *fault;  // or nullptr
} Entry;

struct Records {
    char *file;
    FileFormat format;
    bool shares_lines; // so a line alone may not tell a record
    GBytes *documents;
    Buffer entries;
    GStringChunk *texts;
};

typedef struct {
    Records *records;
    Slab slab;
    Mark start;
    bool may_have_ids;
    XXH64_canonical_t file_hash;
    Buffer documents;
} Parsing;

// Ids are stored, so this must never change.
static XXH64_canonical_t hash_file_name(const char *seed, const char *file) {
    g_auto(Buffer) both = {};
    buffer_append(&both, seed, strlen(seed) + 1);
    buffer_append(&both, file, strlen(file));
    XXH64_canonical_t hash;
    XXH64_canonicalFromHash(&hash, XXH3_64bits(both.data, both.size));
    return hash;
}

static size_t open_with_id(Parsing *parsing, Mark mark) {
    size_t start = buffer_open_document(&parsing->documents);
    buffer_append_name(&parsing->documents, BSON_TYPE_OID, "_id", strlen("_id"));
    uint64_t number = GUINT64_TO_BE((uint64_t)mark.records + 1);
    buffer_append(&parsing->documents, parsing->file_hash.digest, sizeof(bson_oid_t) - NUMBER_BYTES);
    buffer_append(&parsing->documents, (const uint8_t *)&number + sizeof number - NUMBER_BYTES, NUMBER_BYTES);
    return start;
}

static void add_good(void *context, Mark mark, Value document) {
    Parsing *parsing = context;
    Entry entry = {.mark = mark_plus(parsing->start, mark)};
    buffer_append(&parsing->records->entries, &entry, sizeof entry);
    if (parsing->may_have_ids && !value_missing(value_field(document, "_id"))) {
        buffer_append(&parsing->documents, document.data, document.size);
        return;
    }
    size_t start = open_with_id(parsing, entry.mark);
    buffer_append(&parsing->documents, document.data + 4, document.size - 5);
    buffer_close_document(&parsing->documents, start);
}

// A decoder may quote the record's bytes.
static const char *keep_text(Records *records, const char *text) {
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : nullptr;
    return valid ? g_string_chunk_insert_const(records->texts, valid) : nullptr;
}

static bson_t *describe_bad(const Records *records, const Entry *entry, const char *text, size_t size) {
    bson_t *fields = BCON_NEW("file", BCON_UTF8(records->file));
    if (records->format == FORMAT_BSON) {
        BSON_APPEND_INT64(fields, "record", entry->mark.records + 1);
    } else {
        BSON_APPEND_INT64(fields, "line", entry->mark.lines + entry->line + 1);
    }
    if (entry->column) {
        BSON_APPEND_UTF8(fields, "column", entry->column);
    }
    if (g_utf8_validate_len(text, size, nullptr)) {
        bson_append_utf8(fields, "text", -1, text, (int)size);
    } else {
        BSON_APPEND_BINARY(fields, "text", BSON_SUBTYPE_BINARY, (const uint8_t *)text, (uint32_t)size);
    }
    return fields;
}

static void add_bad(void *context, Mark mark, size_t size, int64_t line, const char *column,
                    const char *reason) {
    Parsing *parsing = context;
    Records *records = parsing->records;
    Entry entry = {mark_plus(parsing->start, mark), line, keep_text(records, column),
                   keep_text(records, reason)};
    buffer_append(&records->entries, &entry, sizeof entry);
    g_autoptr(bson_t) fields = describe_bad(records, &entry, parsing->slab.data + mark.offset, size);
    size_t start = open_with_id(parsing, entry.mark);
    buffer_append(&parsing->documents, bson_get_data(fields) + 4, fields->len - 5);
    buffer_close_document(&parsing->documents, start);
}

Records *records_parse(const FileInput *input, Value context, Range range, GBytes *slab, const char *id_seed,
                       Error *error) {
    Records *records = g_new(Records, 1);
    *records =
        (Records){.file = g_strdup(value_text(value_field(context, "file"))),
                  .format = input->name.format,
                  .shares_lines = g_strcmp0(value_text(value_at_path(context, "layout.shape")), "array") == 0,
                  .texts = g_string_chunk_new(1024)};
    size_t size = 0;
    const char *bytes = g_bytes_get_data(slab, &size);
    Parsing parsing = {.records = records,
                       .slab = {bytes ? bytes : "", size, value_empty(range.to)},
                       .start = mark_at(range.from, context),
                       .may_have_ids = records_may_have_ids(input, context),
                       .file_hash = hash_file_name(id_seed, records->file)};
    buffer_grow(&parsing.documents, 2 * size);
    Mark failed_at = {};
    bool parsed = decoder_of(records->format)
                      ->parse(input, value_field(context, "layout"), parsing.slab,
                              &(RecordSink){add_good, add_bad, &parsing}, &failed_at, error);
    records->documents = g_bytes_new_take(parsing.documents.data, parsing.documents.size);
    if (!parsed) {
        g_autofree char *place =
            mark_describe(mark_plus(parsing.start, failed_at), records->file, records->format);
        error_prefix(error, "%s", place);
        g_clear_pointer(&records, records_destroy);
    }
    return records;
}

void records_destroy(Records *records) {
    g_free(records->file);
    g_bytes_unref(records->documents);
    buffer_release(&records->entries);
    g_string_chunk_free(records->texts);
    g_free(records);
}

GBytes *records_documents(const Records *records) {
    return g_bytes_ref(records->documents);
}

static const Entry *entry_at(const Records *records, guint index) {
    g_assert(index < records->entries.size / sizeof(Entry));
    return (const Entry *)records->entries.data + index;
}

const char *records_fault(const Records *records, guint index) {
    return entry_at(records, index)->fault;
}

char *records_locate(const Records *records, guint index) {
    const Entry *entry = entry_at(records, index);
    g_autofree char *place =
        mark_describe(mark_plus(entry->mark, (Mark){.lines = entry->line}), records->file, records->format);
    GString *text = g_string_new(place);
    if (entry->column) {
        g_string_append_printf(text, ", column %s", entry->column);
    }
    if (records->shares_lines) {
        g_string_append_printf(text, " (record %" PRId64 ")", entry->mark.records + 1);
    }
    return g_string_free(text, false);
}

bson_t *records_position(const Records *records, guint index) {
    return mark_position(entry_at(records, index)->mark);
}

bool records_may_have_ids(const FileInput *, Value context) {
    return value_integer(value_at_path(context, "layout.has_id")) != 0;
}
