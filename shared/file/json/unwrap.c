#include "shared/file/json/unwrap.h"

#include "shared/file/json/unwrap_rare.h"
#include "shared/value/date_text.h"
#include "shared/value/number_text.h"

constexpr size_t DECIMAL_DIGITS = 34;
constexpr size_t DATE_AND_TIME = sizeof "2024-03-01T09:30:00" - 1;
constexpr size_t WITH_MILLISECONDS = DATE_AND_TIME + sizeof ".000" - 1;

static bson_type_t unwrap_oid(Value, Value inner, Buffer *bytes) {
    const char *text = value_text(inner);
    return text && inner.size - 5 == 24 && put_hex(bytes, text, 12) ? BSON_TYPE_OID : BSON_TYPE_EOD;
}

// As in mongoimport, a time with no zone is refused, and digits past the milliseconds are dropped. The
// server's reader would round them towards 1970.
static bool read_instant(Value string, int64_t *instant) {
    const char *text = whole_text(string);
    size_t length = string.size - 5;
    if (!text || length <= DATE_AND_TIME || !strchr("Tt ", text[strlen("2024-03-01")]) ||
        (text[length - 1] != 'Z' && !strpbrk(text + DATE_AND_TIME, "+-"))) {
        return false;
    }
    g_autofree char *shorter = nullptr;
    if (length > WITH_MILLISECONDS && text[DATE_AND_TIME] == '.' &&
        g_ascii_isdigit(text[WITH_MILLISECONDS])) {
        size_t past = DATE_AND_TIME + 1 + strspn(text + DATE_AND_TIME + 1, G_CSET_DIGITS);
        shorter = g_strdup_printf("%.*s%s", (int)MIN(past, WITH_MILLISECONDS), text, text + past);
        text = shorter;
    }
    return date_from_iso(text, strlen(text), &(Zone){}, instant) == VERDICT_TAKEN;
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
