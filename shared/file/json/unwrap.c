#include "shared/file/json/unwrap.h"

#include "shared/value/date_text.h"
#include "shared/value/number_text.h"

#include <math.h>

constexpr size_t DECIMAL_DIGITS = 34;
constexpr size_t DATE_AND_TIME = sizeof "2024-03-01T09:30:00" - 1;

// `inner` is the value of the first of the fields.
typedef bson_type_t Unwrap(Value fields, Value inner, Buffer *bytes);

static int count_fields(Value document) {
    int count = 0;
    FOR_EACH_FIELD (field, document) {
        count++;
    }
    return count;
}

// The text of a string with no NUL in it, else nullptr.
static const char *whole_text(Value value) {
    const char *text = value_text(value);
    return text && strlen(text) == value.size - 5 ? text : nullptr;
}

static bool is_whole(Value value) {
    return value.type == BSON_TYPE_INT32 || value.type == BSON_TYPE_INT64;
}

static void put_little_endian(Buffer *bytes, int64_t number, size_t size) {
    int64_t ordered = GINT64_TO_LE(number);
    buffer_append(bytes, &ordered, size);
}

static bool put_hex(Buffer *bytes, const char *digits, size_t size) {
    // One more than the digit's value.
    static const uint8_t VALUES[256] = {['0'] = 1, 2,  3,  4,  5,  6,          7,  8,  9,  10, ['a'] = 11,
                                        12,        13, 14, 15, 16, ['A'] = 11, 12, 13, 14, 15, 16};
    uint8_t *target = buffer_extend(bytes, size);
    int all = 0;
    for (size_t index = 0; index < size; index++) {
        int upper = VALUES[(uint8_t)digits[2 * index]] - 1;
        int lower = VALUES[(uint8_t)digits[(2 * index) + 1]] - 1;
        all |= upper | lower;
        target[index] = (uint8_t)((upper * 16) + lower);
    }
    return all >= 0;
}

static bson_type_t unwrap_oid(Value, Value inner, Buffer *bytes) {
    const char *text = value_text(inner);
    return text && inner.size - 5 == 24 && put_hex(bytes, text, 12) ? BSON_TYPE_OID : BSON_TYPE_EOD;
}

// A time with no zone is refused, as by mongoimport: it may be anyone's local time.
static bool read_instant(Value string, int64_t *instant) {
    const char *text = whole_text(string);
    size_t length = string.size - 5;
    return text && length > DATE_AND_TIME && text[strlen("2024-03-01")] == 'T' &&
           (text[length - 1] == 'Z' || strpbrk(text + DATE_AND_TIME, "+-")) &&
           date_from_iso(text, length, &(Zone){}, instant) == VERDICT_TAKEN;
}

static bson_type_t unwrap_date(Value, Value inner, Buffer *bytes) {
    int64_t instant = value_integer(inner);
    if (!is_whole(inner) && !read_instant(inner, &instant)) {
        return BSON_TYPE_EOD;
    }
    put_little_endian(bytes, instant, 8);
    return BSON_TYPE_DATE_TIME;
}

static bson_type_t unwrap_long(Value, Value inner, Buffer *bytes) {
    int64_t whole = 0;
    if (!value_text(inner) || whole_from_text(inner, &whole) != VERDICT_TAKEN) {
        return BSON_TYPE_EOD;
    }
    put_little_endian(bytes, whole, 8);
    return BSON_TYPE_INT64;
}

static bson_type_t unwrap_int(Value, Value inner, Buffer *bytes) {
    int64_t whole = 0;
    if (!value_text(inner) || whole_from_text(inner, &whole) != VERDICT_TAKEN || whole != (int32_t)whole) {
        return BSON_TYPE_EOD;
    }
    put_little_endian(bytes, whole, 4);
    return BSON_TYPE_INT32;
}

static bson_type_t unwrap_double(Value, Value inner, Buffer *bytes) {
    double real = 0;
    if (!value_text(inner) || g_str_has_prefix(value_text(inner), "+-") ||
        double_from_text(inner, &real) != VERDICT_TAKEN) {
        return BSON_TYPE_EOD;
    }
    Number number = number_of_double(real);
    buffer_append(bytes, number.bytes, number.size);
    return BSON_TYPE_DOUBLE;
}

static size_t significant_digits(const char *text) {
    size_t seen = 0;
    size_t needed = 0;
    for (; *text && g_ascii_tolower(*text) != 'e'; text++) {
        if (g_ascii_isdigit(*text) && (seen > 0 || *text != '0')) {
            seen++;
            needed = *text == '0' ? needed : seen;
        }
    }
    return needed;
}

bool json_exact_decimal(Value text, Buffer *bytes) {
    Decimal decimal;
    if (!value_text(text) || decimal_from_text(text, &decimal) != VERDICT_TAKEN ||
        (text.size > DECIMAL_DIGITS && significant_digits(value_text(text)) > DECIMAL_DIGITS)) {
        return false;
    }
    Number number = number_of_decimal(decimal);
    buffer_append(bytes, number.bytes, number.size);
    return true;
}

static bson_type_t unwrap_decimal(Value, Value inner, Buffer *bytes) {
    return json_exact_decimal(inner, bytes) ? BSON_TYPE_DECIMAL128 : BSON_TYPE_EOD;
}

// GLib's decoder skips what does not belong.
static bool is_base64(const char *text) {
    size_t length = strlen(text);
    size_t digits = strspn(text, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "+/");
    return length % 4 == 0 && length - digits <= 2 && strspn(text + digits, "=") == length - digits;
}

static bson_type_t unwrap_binary(Value fields, Value inner, Buffer *bytes) {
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

static bson_type_t unwrap_uuid(Value, Value inner, Buffer *bytes) {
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

static bson_type_t unwrap_timestamp(Value, Value inner, Buffer *bytes) {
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

static bson_type_t unwrap_regex(Value, Value inner, Buffer *bytes) {
    return count_fields(inner) == 2 ? put_regex(bytes, whole_text(value_field(inner, "pattern")),
                                                whole_text(value_field(inner, "options")))
                                    : BSON_TYPE_EOD;
}

static bson_type_t unwrap_old_regex(Value fields, Value, Buffer *bytes) {
    return put_regex(bytes, whole_text(value_field(fields, "$regex")),
                     whole_text(value_field(fields, "$options")));
}

static bool put_if(Buffer *bytes, Value value, bson_type_t type) {
    buffer_append(bytes, value.data, value.size);
    return value.type == type;
}

static bson_type_t unwrap_code(Value fields, Value inner, Buffer *bytes) {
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

static bson_type_t unwrap_symbol(Value, Value inner, Buffer *bytes) {
    return put_if(bytes, inner, BSON_TYPE_UTF8) ? BSON_TYPE_SYMBOL : BSON_TYPE_EOD;
}

static bson_type_t unwrap_pointer(Value, Value inner, Buffer *bytes) {
    return count_fields(inner) == 2 && put_if(bytes, value_field(inner, "$ref"), BSON_TYPE_UTF8) &&
                   put_if(bytes, value_field(inner, "$id"), BSON_TYPE_OID)
               ? BSON_TYPE_DBPOINTER
               : BSON_TYPE_EOD;
}

static bson_type_t unwrap_min_key(Value, Value inner, Buffer *) {
    return is_whole(inner) && value_integer(inner) == 1 ? BSON_TYPE_MINKEY : BSON_TYPE_EOD;
}

static bson_type_t unwrap_max_key(Value, Value inner, Buffer *) {
    return is_whole(inner) && value_integer(inner) == 1 ? BSON_TYPE_MAXKEY : BSON_TYPE_EOD;
}

static bson_type_t unwrap_undefined(Value, Value inner, Buffer *) {
    return inner.type == BSON_TYPE_BOOL && value_integer(inner) ? BSON_TYPE_UNDEFINED : BSON_TYPE_EOD;
}

static const struct {
    Unwrap *unwrap;
    const char *form;
    bool may_be_pair;
} WRAPPERS[] = {
    [WRAPPER_OID] = {unwrap_oid, "{\"$oid\": \"24 hexadecimal digits\"}", false},
    [WRAPPER_DATE] = {unwrap_date, "{\"$date\": \"2024-03-01T09:30:00Z\"}, with a real date and a zone",
                      false},
    [WRAPPER_LONG] = {unwrap_long, "{\"$numberLong\": \"a whole number within 64 bits\"}", false},
    [WRAPPER_DECIMAL] = {unwrap_decimal, "{\"$numberDecimal\": \"a number of up to 34 digits\"}", false},
    [WRAPPER_INT] = {unwrap_int, "{\"$numberInt\": \"a whole number within 32 bits\"}", false},
    [WRAPPER_DOUBLE] = {unwrap_double, "{\"$numberDouble\": \"1.5\"}", false},
    [WRAPPER_BINARY] = {unwrap_binary, "{\"$binary\": {\"base64\": \"AQI=\", \"subType\": \"00\"}}", true},
    [WRAPPER_UUID] = {unwrap_uuid, "{\"$uuid\": \"hexadecimal digits in groups of 8-4-4-4-12\"}", false},
    [WRAPPER_TIMESTAMP] = {unwrap_timestamp, "{\"$timestamp\": {\"t\": 1700000000, \"i\": 1}}", false},
    [WRAPPER_REGEX] = {unwrap_regex, "{\"$regularExpression\": {\"pattern\": \"^a\", \"options\": \"i\"}}",
                       false},
    [WRAPPER_CODE] = {unwrap_code, "{\"$code\": \"text\"} or {\"$code\": \"text\", \"$scope\": {}}", true},
    [WRAPPER_SYMBOL] = {unwrap_symbol, "{\"$symbol\": \"text\"}", false},
    [WRAPPER_POINTER] = {unwrap_pointer,
                         "{\"$dbPointer\": {\"$ref\": \"a.b\", \"$id\": {\"$oid\": \"...\"}}}", false},
    [WRAPPER_MIN_KEY] = {unwrap_min_key, "{\"$minKey\": 1}", false},
    [WRAPPER_MAX_KEY] = {unwrap_max_key, "{\"$maxKey\": 1}", false},
    [WRAPPER_UNDEFINED] = {unwrap_undefined, "{\"$undefined\": true}", false},
    [WRAPPER_OLD_REGEX] = {unwrap_old_regex, "{\"$regex\": \"^a\", \"$options\": \"i\"}", true},
};

bson_type_t json_unwrap(Wrapper wrapper, Value fields, Buffer *bytes) {
    Field first = {};
    if (!value_next_field(fields, &first)) {
        return BSON_TYPE_EOD;
    }
    bool alone = first.value.data + first.value.size == fields.data + fields.size - 1;
    return alone || (WRAPPERS[wrapper].may_be_pair && count_fields(fields) == 2)
               ? WRAPPERS[wrapper].unwrap(fields, first.value, bytes)
               : BSON_TYPE_EOD;
}

const char *json_wrapper_form(Wrapper wrapper) {
    return WRAPPERS[wrapper].form;
}
