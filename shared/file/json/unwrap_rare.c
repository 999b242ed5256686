// libbson's reader cannot stand in here: it misreads `$code` and `$dbPointer` within arrays.
#include "shared/file/json/unwrap_rare.h"

// GLib's decoder skips what does not belong.
static bool is_base64(const char *text) {
    size_t length = strlen(text);
    size_t digits = strspn(text, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "+/");
    return length % 4 == 0 && length - digits <= 2 && strspn(text + digits, "=") == length - digits;
}

bson_type_t unwrap_binary(Value fields, Value inner, Buffer *bytes) {
    bool old = count_fields(fields) == 2;
    const char *base64 = whole_text(old ? value_field(fields, "$binary") : value_field(inner, "base64"));
    const char *subtype = whole_text(old ? value_field(fields, "$type") : value_field(inner, "subType"));
    guint64 code = 0;
    if (!base64 || !subtype || (!old && count_fields(inner) != 2) || !is_base64(base64) ||
        !g_ascii_string_to_unsigned(subtype, 16, 0, UINT8_MAX, &code, nullptr)) {
        return BSON_TYPE_EOD;
    }
    size_t size = 0;
    g_autofree uint8_t *data = g_base64_decode(base64, &size);
    bool counted_twice = code == BSON_SUBTYPE_BINARY_DEPRECATED;
    put_little_endian(bytes, (int64_t)size + (counted_twice ? 4 : 0), 4);
    put_little_endian(bytes, (int64_t)code, 1);
    put_little_endian(bytes, (int64_t)size, counted_twice ? 4 : 0);
    buffer_append(bytes, data, size);
    return BSON_TYPE_BINARY;
}

bson_type_t unwrap_uuid(Value, Value inner, Buffer *bytes) {
    const char *text = whole_text(inner);
    if (!text || !g_uuid_string_is_valid(text)) {
        return BSON_TYPE_EOD;
    }
    put_little_endian(bytes, 16, 4);
    put_little_endian(bytes, BSON_SUBTYPE_UUID, 1);
    for (; *text; text += 2) {
        text += *text == '-';
        put_hex(bytes, text, 1);
    }
    return BSON_TYPE_BINARY;
}

static bool put_unsigned(Buffer *bytes, Value number) {
    int64_t whole = value_integer(number);
    put_little_endian(bytes, whole, 4);
    return is_whole(number) && whole == (uint32_t)whole;
}

bson_type_t unwrap_timestamp(Value, Value inner, Buffer *bytes) {
    return count_fields(inner) == 2 && put_unsigned(bytes, value_field(inner, "i")) &&
                   put_unsigned(bytes, value_field(inner, "t"))
               ? BSON_TYPE_TIMESTAMP
               : BSON_TYPE_EOD;
}

static int compare_letters(const void *left, const void *right) {
    return *(const char *)left - *(const char *)right;
}

static bson_type_t put_regex(Buffer *bytes, const char *pattern, const char *options) {
    if (!pattern || !options || !g_str_is_ascii(options)) {
        return BSON_TYPE_EOD;
    }
    buffer_append(bytes, pattern, strlen(pattern) + 1);
    size_t count = strlen(options);
    buffer_append(bytes, options, count + 1);
    qsort(bytes->data + bytes->size - count - 1, count, 1, compare_letters);
    return BSON_TYPE_REGEX;
}

bson_type_t unwrap_regex(Value, Value inner, Buffer *bytes) {
    return count_fields(inner) == 2 ? put_regex(bytes, whole_text(value_field(inner, "pattern")),
                                                whole_text(value_field(inner, "options")))
                                    : BSON_TYPE_EOD;
}

static bool put_if(Buffer *bytes, Value value, bson_type_t type) {
    buffer_append(bytes, value.data, value.size);
    return value.type == type;
}

bson_type_t unwrap_code(Value fields, Value inner, Buffer *bytes) {
    if (count_fields(fields) == 1) {
        return put_if(bytes, inner, BSON_TYPE_UTF8) ? BSON_TYPE_CODE : BSON_TYPE_EOD;
    }
    Value code = value_field(fields, "$code");
    Value scope = value_field(fields, "$scope");
    put_little_endian(bytes, (int64_t)code.size + scope.size + 4, 4);
    return count_fields(fields) == 2 && put_if(bytes, code, BSON_TYPE_UTF8) &&
                   put_if(bytes, scope, BSON_TYPE_DOCUMENT)
               ? BSON_TYPE_CODEWSCOPE
               : BSON_TYPE_EOD;
}

bson_type_t unwrap_symbol(Value, Value inner, Buffer *bytes) {
    return put_if(bytes, inner, BSON_TYPE_UTF8) ? BSON_TYPE_SYMBOL : BSON_TYPE_EOD;
}

bson_type_t unwrap_pointer(Value, Value inner, Buffer *bytes) {
    return count_fields(inner) == 2 && put_if(bytes, value_field(inner, "$ref"), BSON_TYPE_UTF8) &&
                   put_if(bytes, value_field(inner, "$id"), BSON_TYPE_OID)
               ? BSON_TYPE_DBPOINTER
               : BSON_TYPE_EOD;
}

bson_type_t unwrap_min_key(Value, Value inner, Buffer *) {
    return is_whole(inner) && value_integer(inner) == 1 ? BSON_TYPE_MINKEY : BSON_TYPE_EOD;
}

bson_type_t unwrap_max_key(Value, Value inner, Buffer *) {
    return is_whole(inner) && value_integer(inner) == 1 ? BSON_TYPE_MAXKEY : BSON_TYPE_EOD;
}

bson_type_t unwrap_undefined(Value, Value inner, Buffer *) {
    return inner.type == BSON_TYPE_BOOL && value_integer(inner) ? BSON_TYPE_UNDEFINED : BSON_TYPE_EOD;
}
