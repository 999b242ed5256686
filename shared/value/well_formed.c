#include "shared/value/well_formed.h"

#include "shared/value/value.h"

static bool is_document(const uint8_t *bytes, size_t size, int levels, bool strict);

static bool scoped_code_is_well_formed(Value code, int levels, bool strict) {
    size_t text = code.size >= 8 ? read_uint32(code.data + 4) : 0;
    size_t scope = 8 + text;
    return text > 0 && scope <= code.size && !code.data[scope - 1] &&
           is_document(code.data + scope, code.size - scope, levels, strict);
}

// The walk has seen that the value's size fits its container.
static bool is_well_formed(Value value, int levels, bool strict) {
    switch (value.type) {
    case BSON_TYPE_DOCUMENT:
    case BSON_TYPE_ARRAY:
        return is_document(value.data, value.size, levels, strict);
    case BSON_TYPE_CODEWSCOPE:
        return scoped_code_is_well_formed(value, levels, strict);
    case BSON_TYPE_UTF8:
    case BSON_TYPE_CODE:
    case BSON_TYPE_SYMBOL:
        return !value.data[value.size - 1];
    case BSON_TYPE_DBPOINTER:
        return !value.data[value.size - 1 - sizeof(bson_oid_t)];
    case BSON_TYPE_BOOL:
        return value.data[0] <= 1;
    case BSON_TYPE_BINARY:
        return !strict || value.data[4] != BSON_SUBTYPE_BINARY_DEPRECATED ||
               (value.size >= 9 && read_uint32(value.data + 5) == value.size - 9);
    default:
        return true;
    }
}

[[gnu::flatten]] static bool is_document(const uint8_t *bytes, size_t size, int levels, bool strict) {
    if (levels == 0 || size < 5 || read_uint32(bytes) != size || bytes[size - 1]) {
        return false;
    }
    const uint8_t *reached = bytes + 4;
    FOR_EACH_FIELD (field, value_document(bytes)) {
        if (!is_well_formed(field.value, levels - 1, strict)) {
            return false;
        }
        reached = field.value.data + field.value.size;
    }
    return reached == bytes + size - 1;
}

bool document_is_well_formed(const uint8_t *bytes, size_t size, int levels) {
    return is_document(bytes, size, levels, true);
}

bool document_is_readable(const uint8_t *bytes, size_t size) {
    return is_document(bytes, size, CHECKED_LEVELS, false);
}

Value document_in(GBytes *frame) {
    size_t size = 0;
    const uint8_t *data = frame ? g_bytes_get_data(frame, &size) : nullptr;
    return data && document_is_readable(data, size) ? value_document(data) : (Value){};
}
