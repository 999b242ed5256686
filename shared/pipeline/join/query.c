#include "shared/pipeline/join/query.h"

#include "shared/pipeline/join/keys.h"
#include "shared/pipeline/join/memo.h"

// A key's matches are a list that runs backwards. Links are numbered from 1.
typedef struct {
    uint32_t document; // its offset
    uint32_t previous;
} Link;

typedef struct {
    const Foreign *foreign;
    uint32_t count;
    Memo numbers; // of the keys
    uint32_t *last_links;
    GArray *links;
    GArray *values;
    Buffer documents;
    size_t bytes; // a document counts for each of its keys
    size_t most_bytes;
} Harvest;

static void harvest_release(Harvest *harvest) {
    memo_release(&harvest->numbers);
    g_free(harvest->last_links);
    g_array_unref(harvest->links);
    g_array_unref(harvest->values);
    buffer_release(&harvest->documents);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Harvest, harvest_release)

static size_t open_field(Buffer *buffer, bson_type_t type, const char *name) {
    buffer_append_name(buffer, type, name, strlen(name));
    return buffer_open_document(buffer);
}

static void append_element(Buffer *buffer, uint32_t index, Value value) {
    buffer_append_index(buffer, value.type, index);
    buffer_append(buffer, value.data, value.size);
}

static void append_clause(Buffer *filter, uint32_t index, const char *field, const char *test,
                          Value operand) {
    buffer_append_index(filter, BSON_TYPE_DOCUMENT, index);
    size_t clause = buffer_open_document(filter);
    size_t condition = open_field(filter, BSON_TYPE_DOCUMENT, field);
    buffer_append_field(filter, test, strlen(test), operand);
    buffer_close_document(filter, condition);
    buffer_close_document(filter, clause);
}

// `$in` would take it for a pattern or an operator.
static bool needs_own_clause(Value key) {
    Field first = {};
    return key.type == BSON_TYPE_REGEX || (value_next_field(key, &first) && first.name[0] == '$');
}

static Value write_filter(Buffer *filter, const char *field, const Value *keys, uint32_t count) {
    g_auto(Buffer) list = {};
    buffer_open_document(&list);
    buffer_open_document(filter);
    size_t choice = open_field(filter, BSON_TYPE_ARRAY, "$or");
    uint32_t clauses = 0;
    for (uint32_t index = 0; index < count; index++) {
        if (needs_own_clause(keys[index])) {
            append_clause(filter, clauses++, field, "$eq", keys[index]);
        } else {
            append_element(&list, index - clauses, keys[index]);
        }
    }
    if (clauses < count) {
        Value listed = buffer_close_document(&list, 0);
        append_clause(filter, clauses, field, "$in", (Value){listed.data, listed.size, BSON_TYPE_ARRAY});
    }
    buffer_close_document(filter, choice);
    return buffer_close_document(filter, 0);
}

static void link_to_key(Harvest *harvest, uint32_t number, Value document) {
    Link link = {(uint32_t)harvest->documents.size, harvest->last_links[number]};
    if (!link.previous || g_array_index(harvest->links, Link, link.previous - 1).document != link.document) {
        g_array_append_val(harvest->links, link);
        harvest->last_links[number] = harvest->links->len;
        harvest->bytes += document.size;
    }
}

static bool take_document(void *context, Value document) {
    Harvest *harvest = context;
    size_t bytes_before = harvest->bytes;
    if (harvest->count == 1) {
        link_to_key(harvest, 0, document);
    } else {
        keys_of_foreign(document, harvest->foreign->path, g_array_set_size(harvest->values, 0));
        for (guint index = 0; index < harvest->values->len; index++) {
            Value number = memo_get(&harvest->numbers, g_array_index(harvest->values, Value, index));
            if (!value_missing(number)) {
                link_to_key(harvest, read_uint32(number.data), document);
            }
        }
    }
    if (harvest->bytes > bytes_before && harvest->bytes <= harvest->most_bytes) {
        buffer_append(&harvest->documents, document.data, document.size);
    }
    return harvest->bytes <= harvest->most_bytes;
}

static int compare_ids(const void *left, const void *right) {
    return value_compare(value_field(*(const Value *)left, "_id"), value_field(*(const Value *)right, "_id"));
}

Value matches_in_order(GArray *documents, Buffer *buffer) {
    if (documents->len > 1) {
        g_array_sort(documents, compare_ids);
    }
    buffer->size = 0;
    buffer_open_document(buffer);
    for (guint index = 0; index < documents->len; index++) {
        append_element(buffer, index, g_array_index(documents, Value, index));
    }
    Value matches = buffer_close_document(buffer, 0);
    return (Value){matches.data, matches.size, BSON_TYPE_ARRAY};
}

static Value matches_of(Harvest *harvest, uint32_t number, Buffer *buffer) {
    g_array_set_size(harvest->values, 0);
    for (uint32_t next = harvest->last_links[number]; next;) {
        Link link = g_array_index(harvest->links, Link, next - 1);
        Value document = value_document(harvest->documents.data + link.document);
        g_array_append_val(harvest->values, document);
        next = link.previous;
    }
    return matches_in_order(harvest->values, buffer);
}

QueryOutcome query_keys(const Foreign *foreign, const Value *keys, uint32_t count, size_t most_bytes,
                        Answer answer, void *context, Error *error) {
    g_auto(Harvest) harvest = {.foreign = foreign,
                               .count = count,
                               .last_links = g_new0(uint32_t, count),
                               .links = g_array_new(false, false, sizeof(Link)),
                               .values = g_array_new(false, false, sizeof(Value)),
                               .most_bytes = most_bytes};
    for (uint32_t index = 0; index < count; index++) {
        uint32_t number = GUINT32_TO_LE(index);
        memo_put(&harvest.numbers, keys[index], (Value){(const uint8_t *)&number, 4, BSON_TYPE_INT32});
    }
    g_auto(Buffer) buffer = {};
    const Database *database = foreign->database;
    if (!database->find(database->self, foreign->collection,
                        write_filter(&buffer, foreign->field, keys, count), take_document, &harvest, error)) {
        error_prefix(error, "$lookup cannot read `%s`", foreign->collection);
        return QUERY_FAILED;
    }
    if (harvest.bytes > most_bytes) {
        return QUERY_TOO_LARGE;
    }
    for (uint32_t index = 0; index < count; index++) {
        answer(context, keys[index], matches_of(&harvest, index, &buffer));
    }
    return QUERY_ANSWERED;
}
