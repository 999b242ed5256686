#include "shared/value/value.h"

#include "shared/value/buffer.h"

constexpr size_t DAMAGED = SIZE_MAX;
constexpr long EXCERPT_CHARACTERS = 200;

static size_t counted_size(const uint8_t *data, size_t available, uint32_t least, size_t extra) {
    return available >= 4 && read_uint32(data) >= least ? read_uint32(data) + extra : DAMAGED;
}

static size_t regex_size(const uint8_t *data, size_t available) {
    size_t pattern = strnlen((const char *)data, available) + 1;
    return pattern < available ? pattern + strnlen((const char *)data + pattern, available - pattern) + 1
                               : DAMAGED;
}

static size_t varying_size(bson_type_t type, const uint8_t *data, size_t available) {
    switch (type) {
    case BSON_TYPE_NULL:
    case BSON_TYPE_UNDEFINED:
    case BSON_TYPE_MINKEY:
    case BSON_TYPE_MAXKEY:
        return 0;
    case BSON_TYPE_UTF8:
    case BSON_TYPE_CODE:
    case BSON_TYPE_SYMBOL:
        return counted_size(data, available, 1, 4);
    case BSON_TYPE_DOCUMENT:
    case BSON_TYPE_ARRAY:
    case BSON_TYPE_CODEWSCOPE:
        return counted_size(data, available, 5, 0);
    case BSON_TYPE_BINARY:
        return counted_size(data, available, 0, 5);
    case BSON_TYPE_DBPOINTER:
        return counted_size(data, available, 1, 16);
    case BSON_TYPE_REGEX:
        return regex_size(data, available);
    default:
        return DAMAGED;
    }
}

static inline size_t encoded_size(uint8_t type, const uint8_t *data, size_t available) {
    static const uint8_t FIXED[UINT8_MAX + 1] = {[BSON_TYPE_BOOL] = 1,   [BSON_TYPE_INT32] = 4,
                                                 [BSON_TYPE_DOUBLE] = 8, [BSON_TYPE_DATE_TIME] = 8,
                                                 [BSON_TYPE_INT64] = 8,  [BSON_TYPE_TIMESTAMP] = 8,
                                                 [BSON_TYPE_OID] = 12,   [BSON_TYPE_DECIMAL128] = 16};
    if (FIXED[type]) {
        return FIXED[type];
    }
    return type == BSON_TYPE_UTF8 ? counted_size(data, available, 1, 4) : varying_size(type, data, available);
}

// Eight bytes at a time: most names are shorter than the call to memchr.
static inline const uint8_t *find_nul(const uint8_t *bytes, const uint8_t *end) {
    for (; end - bytes >= 8; bytes += 8) {
        uint64_t word = read_uint64(bytes);
        uint64_t zeros = (word - 0x0101010101010101) & ~word & 0x8080808080808080;
        if (zeros) {
            return bytes + (__builtin_ctzll(zeros) / 8);
        }
    }
    while (bytes < end && *bytes) {
        bytes++;
    }
    return bytes;
}

[[gnu::always_inline]] static inline bool next_field(Value container, Field *field) {
    if (container.type != BSON_TYPE_DOCUMENT && container.type != BSON_TYPE_ARRAY) {
        return false;
    }
    const uint8_t *start = field->name ? field->value.data + field->value.size : container.data + 4;
    const uint8_t *end = container.data + container.size - 1;
    const uint8_t *name_end = find_nul(start + 1, end);
    if (name_end >= end) {
        return false;
    }
    size_t available = (size_t)(end - name_end - 1);
    size_t size = encoded_size(*start, name_end + 1, available);
    if (size > available) {
        return false;
    }
    *field = (Field){.name = (const char *)start + 1,
                     .name_length = (uint32_t)(name_end - start - 1),
                     .value = {name_end + 1, (uint32_t)size, *start}};
    return true;
}

bool value_next_field(Value container, Field *field) {
    return next_field(container, field);
}

static Value find_field(Value document, const char *name, size_t length) {
    for (Field field = {}; next_field(document, &field);) {
        if (field.name_length == length && field.name[0] == (length ? name[0] : 0) &&
            memcmp(field.name, name, length) == 0) {
            return field.value;
        }
    }
    return (Value){};
}

Value value_field(Value document, const char *name) {
    return find_field(document, name, strlen(name));
}

Value value_at_path(Value document, const char *path) {
    while (document.type == BSON_TYPE_DOCUMENT) {
        size_t length = strcspn(path, ".");
        document = find_field(document, path, length);
        if (!path[length]) {
            return document;
        }
        path += length + 1;
    }
    return (Value){};
}

const char *value_text(Value value) {
    return value.type == BSON_TYPE_UTF8 && !value.data[value.size - 1] ? (const char *)value.data + 4
                                                                       : nullptr;
}

int64_t value_integer(Value value) {
    switch (value.type) {
    case BSON_TYPE_BOOL:
        return value.data[0];
    case BSON_TYPE_INT32:
        return (int32_t)read_uint32(value.data);
    case BSON_TYPE_INT64:
    case BSON_TYPE_DATE_TIME:
        return (int64_t)read_uint64(value.data);
    case BSON_TYPE_DOUBLE: {
        uint64_t bits = read_uint64(value.data);
        double number;
        memcpy(&number, &bits, sizeof number);
        return number >= -0x1p63 && number < 0x1p63 ? (int64_t)number : 0;
    }
    default:
        return 0;
    }
}

bool value_identical(Value left, Value right) {
    return left.type == right.type && left.size == right.size &&
           (left.size == 0 || memcmp(left.data, right.data, left.size) == 0);
}

const char *value_type_name(Value value) {
    static const char *const NAMES[] = {"missing",   "double",     "string",    "object",
                                        "array",     "binData",    "undefined", "objectId",
                                        "bool",      "date",       "null",      "regex",
                                        "dbPointer", "javascript", "symbol",    "javascriptWithScope",
                                        "int",       "timestamp",  "long",      "decimal"};
    if (value.type < G_N_ELEMENTS(NAMES)) {
        return NAMES[value.type];
    }
    return value.type == BSON_TYPE_MINKEY ? "minKey" : "maxKey";
}

static bson_t *document_with(const char *name, Value value) {
    g_auto(Buffer) buffer = {};
    size_t start = buffer_open_document(&buffer);
    buffer_append_field(&buffer, name, strlen(name), value);
    return value_to_bson(buffer_close_document(&buffer, start));
}

void value_append_to(bson_t *document, const char *name, Value value) {
    g_autoptr(bson_t) single = document_with(name, value);
    bson_concat(document, single);
}

bson_t *value_to_bson(Value document) {
    return value_empty(document) ? bson_new() : bson_new_from_data(document.data, document.size);
}

GPtrArray *document_list_new(void) {
    return g_ptr_array_new_with_free_func((GDestroyNotify)bson_destroy);
}

char *value_json(Value value) {
    constexpr size_t OPENING = sizeof "{ \"\" : " - 1;
    constexpr size_t CLOSING = sizeof " }" - 1;
    g_autoptr(bson_t) single = document_with("", value);
    size_t length = 0;
    char *json = bson_as_relaxed_extended_json(single, &length);
    char *text = length > OPENING + CLOSING ? g_strndup(json + OPENING, length - OPENING - CLOSING)
                                            : g_strdup_printf("\"(%s)\"", value_type_name(value));
    bson_free(json);
    return text;
}

char *value_excerpt(Value value) {
    g_autofree char *json = value_json(value);
    if (g_utf8_strlen(json, -1) <= EXCERPT_CHARACTERS) {
        return g_steal_pointer(&json);
    }
    *g_utf8_offset_to_pointer(json, EXCERPT_CHARACTERS) = '\0';
    return g_strconcat(json, "...", nullptr);
}
