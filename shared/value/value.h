// A BSON value as a view of its raw bytes. Items are never decoded and encoded again, which is how
// untouched fields keep their type, bytes and order. A Value owns nothing.
#pragma once

#include <bson/bson.h>
#include <glib.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(bson_t, bson_destroy)

constexpr uint32_t MAX_DOCUMENT_BYTES = 16 * 1024 * 1024;

typedef struct {
    const uint8_t *data;
    uint32_t size;
    bson_type_t type; // BSON_TYPE_EOD stands for a missing value, so `(Value){}` is one
} Value;

typedef struct {
    const char *name;
    uint32_t name_length;
    Value value;
} Field;

static inline uint32_t read_uint32(const uint8_t *bytes) {
    uint32_t number;
    memcpy(&number, bytes, sizeof number);
    return GUINT32_FROM_LE(number);
}

static inline uint64_t read_uint64(const uint8_t *bytes) {
    uint64_t number;
    memcpy(&number, bytes, sizeof number);
    return GUINT64_FROM_LE(number);
}

static inline bool value_missing(Value value) {
    return value.type == BSON_TYPE_EOD;
}

static inline Value null_value(void) {
    return (Value){(const uint8_t *)"", 0, BSON_TYPE_NULL};
}

// The document that starts at `bytes`.
static inline Value value_document(const uint8_t *bytes) {
    return (Value){bytes, read_uint32(bytes), BSON_TYPE_DOCUMENT};
}

static inline Value value_of_bson(const bson_t *document) {
    return value_document(bson_get_data(document));
}

// Whether a document or an array has no fields. A missing value has none either.
static inline bool value_empty(Value container) {
    return container.size <= 5;
}

// Steps `field`, which starts as `(Field){}`, through a document or an array; any other value has no
// fields. It never reads past the container: damaged bytes end the walk.
bool value_next_field(Value container, Field *field);

// NOLINTNEXTLINE(bugprone-macro-parentheses): `field` is a declarator.
#define FOR_EACH_FIELD(field, container) for (Field field = {}; value_next_field(container, &field);)

Value value_field(Value document, const char *name);

// Follows a dotted path through documents only; missing if an array or a scalar is on the way.
Value value_at_path(Value document, const char *path);

// The text of a string, else nullptr.
const char *value_text(Value value);

// An int or a long, a date's milliseconds, a bool, or a double cut to a whole number; else 0.
int64_t value_integer(Value value);

// Same type and same bytes.
bool value_identical(Value left, Value right);

// The server's name for the type, as `$type` gives it.
const char *value_type_name(Value value);

void value_append_to(bson_t *document, const char *name, Value value);

// A copy of a document for libbson and the driver.
bson_t *value_to_bson(Value document);

// An empty array that owns the bson_t that are added to it.
GPtrArray *document_list_new(void);

// Relaxed Extended JSON. The caller frees it.
char *value_json(Value value);

// The same, cut to a length that suits a message.
char *value_excerpt(Value value);
