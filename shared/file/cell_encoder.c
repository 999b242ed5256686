#include "shared/file/cell_encoder.h"

#include "shared/file/json/scalars.h"
#include "shared/file/json_text.h"
#include "shared/file/text_cell.h"

// Enough for every double. A decimal of 16 bytes could ask for 6,000.
constexpr int64_t MAX_PLAIN_EXPONENT = 400;

static void append_zeros(Buffer *row, int64_t count) {
    memset(buffer_extend(row, (size_t)count), '0', (size_t)count);
}

// The spelling has one digit before its point, and ends with a NUL.
static void append_without_exponent(Buffer *row, const char *spelling, size_t length) {
    const char *mark = strpbrk(spelling, "eE");
    int64_t exponent = mark ? g_ascii_strtoll(mark + 1, nullptr, 10) : 0;
    if (!mark || llabs(exponent) > MAX_PLAIN_EXPONENT) {
        buffer_append(row, spelling, length);
        return;
    }
    if (*spelling == '-') {
        append_byte(row, *spelling++);
    }
    const char *fraction = spelling[1] == '.' ? spelling + 2 : mark;
    int64_t fraction_digits = mark - fraction;
    if (exponent < 0) {
        buffer_append(row, "0.", 2);
        append_zeros(row, -exponent - 1);
    }
    append_byte(row, *spelling);
    buffer_append(row, fraction, (size_t)fraction_digits);
    // A positive exponent is spelt only where it reaches past the last digit.
    if (exponent > fraction_digits && *spelling != '0') {
        append_zeros(row, exponent - fraction_digits);
    }
}

static void append_fraction(Buffer *row, Value number) {
    char spelling[SCALAR_TEXT_BYTES + 1];
    size_t length = number.type == BSON_TYPE_DOUBLE ? scalar_spell_double(number_double(number), spelling)
                                                    : scalar_spell_decimal(number, spelling);
    spelling[length] = 0;
    append_without_exponent(row, spelling, length);
}

static void append_whole(Buffer *row, Value value) {
    size_t length = scalar_spell_whole(value_integer(value), (char *)buffer_extend(row, SCALAR_TEXT_BYTES));
    row->size -= SCALAR_TEXT_BYTES - length;
}

static void append_date(Buffer *row, Value value) {
    char date[SCALAR_TEXT_BYTES];
    size_t length = scalar_spell_date(value_integer(value), date);
    // A year before 0 or after 9999 starts with a sign, which would make it a formula.
    if (!g_ascii_isdigit(*date)) {
        append_byte(row, '\'');
    }
    buffer_append(row, date, length);
}

static void append_hex(Buffer *row, Value value) {
    static const char DIGITS[] = "0123456789abcdef";
    uint8_t *hex = buffer_extend(row, (size_t)value.size * 2);
    for (size_t i = 0; i < value.size; i++) {
        hex[2 * i] = (uint8_t)DIGITS[value.data[i] >> 4];
        hex[(2 * i) + 1] = (uint8_t)DIGITS[value.data[i] & 15];
    }
}

static bool append_json(Buffer *row, Value value, char delimiter, Buffer *scratch, Error *error) {
    scratch->size = 0;
    return json_text_append(scratch, value, error) &&
           text_cell_append(row, (const char *)scratch->data, scratch->size, delimiter, error);
}

bool cell_append(Buffer *row, Value value, char delimiter, Buffer *scratch, Error *error) {
    switch (value.type) {
    case BSON_TYPE_EOD:
    case BSON_TYPE_NULL:
    case BSON_TYPE_UNDEFINED:
        return true;
    case BSON_TYPE_UTF8:
        return text_cell_append(row, (const char *)value.data + 4, value.size - 5, delimiter, error);
    case BSON_TYPE_INT32:
    case BSON_TYPE_INT64:
        append_whole(row, value);
        return true;
    case BSON_TYPE_DOUBLE:
    case BSON_TYPE_DECIMAL128:
        append_fraction(row, value);
        return true;
    case BSON_TYPE_BOOL:
        buffer_append(row, value.data[0] ? "true" : "false", value.data[0] ? 4 : 5);
        return true;
    case BSON_TYPE_OID:
        append_hex(row, value);
        return true;
    case BSON_TYPE_DATE_TIME:
        append_date(row, value);
        return true;
    default:
        return append_json(row, value, delimiter, scratch, error);
    }
}
