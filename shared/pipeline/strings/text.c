#include "shared/pipeline/strings/text.h"

#include "shared/pipeline/expression/result.h"
#include "shared/value/civil.h"
#include "shared/value/number_text.h"

bool text_read(Value value, const char *role, Text *text, Error *error) {
    if (value.type != BSON_TYPE_UTF8) {
        return FAIL(error, ERROR_ITEM, "%s must be a string, not %s", role, value_type_name(value));
    }
    *text = text_of(value);
    return true;
}

static bool spell_date(int64_t instant, char spelt[static BSON_DECIMAL128_STRING], Error *error) {
    int parts[PART_MILLISECOND + 1];
    for (DatePart part = PART_YEAR; part <= PART_MILLISECOND; part++) {
        parts[part] = (int)civil_part(part, instant, 0);
    }
    if (parts[PART_YEAR] < 0 || parts[PART_YEAR] > 9999) {
        return FAIL(error, ERROR_ITEM, "only a date in the years 0 to 9999 can be read as a string");
    }
    g_snprintf(spelt, BSON_DECIMAL128_STRING, "%04d-%02d-%02dT%02d:%02d:%02d.%03dZ", parts[PART_YEAR],
               parts[PART_MONTH], parts[PART_DAY_OF_MONTH], parts[PART_HOUR], parts[PART_MINUTE],
               parts[PART_SECOND], parts[PART_MILLISECOND]);
    return true;
}

// A timestamp is not among these, since the server spells it in its own local time.
static bool spell(Value value, char spelt[static BSON_DECIMAL128_STRING], Error *error) {
    switch (value.type) {
    case BSON_TYPE_INT32:
    case BSON_TYPE_INT64:
        g_snprintf(spelt, BSON_DECIMAL128_STRING, "%" PRId64, value_integer(value));
        return true;
    case BSON_TYPE_DOUBLE:
        g_ascii_formatd(spelt, BSON_DECIMAL128_STRING, "%g", number_double(value));
        return true;
    case BSON_TYPE_DECIMAL128:
        number_spell(value, spelt);
        return true;
    case BSON_TYPE_DATE_TIME:
        return spell_date(value_integer(value), spelt, error);
    default:
        return FAIL(error, ERROR_ITEM, "%s cannot be read as a string", value_type_name(value));
    }
}

bool text_coerce(const Scope *scope, Value value, Text *text, Error *error) {
    if (value.type == BSON_TYPE_UTF8 || value.type == BSON_TYPE_SYMBOL || value.type == BSON_TYPE_CODE) {
        *text = text_of(value);
        return true;
    }
    if (argument_is_null(value)) {
        *text = (Text){"", 0};
        return true;
    }
    Buffer *output = scratch_take(scope->scratch, error);
    char *spelt = output ? (char *)buffer_extend(output, BSON_DECIMAL128_STRING) : nullptr;
    if (!spelt || !spell(value, spelt, error)) {
        return false;
    }
    *text = (Text){spelt, strlen(spelt)};
    return true;
}

bool text_read_index(Value value, const char *role, size_t *index, Error *error) {
    int64_t number = 0;
    if (!argument_whole_number(value, &number, error) || number < 0 || number > INT32_MAX) {
        g_autofree char *excerpt = value_missing(value) ? g_strdup("missing") : value_excerpt(value);
        return FAIL(error, ERROR_ITEM, "%s must be a whole number from 0 to %d, not %s", role, INT32_MAX,
                    excerpt);
    }
    *index = (size_t)number;
    return true;
}

size_t text_count_characters(Text text) {
    size_t count = 0;
    for (size_t index = 0; index < text.length; index++) {
        count += !is_continuation_byte(text.bytes[index]);
    }
    return count;
}

bool text_skip_characters(Text text, size_t count, size_t *offset, Error *error) {
    size_t next = *offset;
    for (; count > 0 && next < text.length; count--) {
        size_t size = character_size(text.bytes[next]);
        if (size == 0) {
            return FAIL(error, ERROR_ITEM, "the text is not valid UTF-8 at byte %zu", next);
        }
        next += size;
    }
    *offset = MIN(next, text.length);
    return true;
}

bool text_append(Buffer *output, Text text, Error *error) {
    if (!scratch_admits(output->size + text.length, error)) {
        return false;
    }
    buffer_append(output, text.bytes, text.length);
    return true;
}

bool text_append_string(Buffer *output, Text text, Error *error) {
    buffer_append(output, &(uint32_t){GUINT32_TO_LE((uint32_t)text.length + 1)}, 4);
    return text_append(output, text, error) && text_append(output, (Text){"", 1}, error);
}

bool result_text(const Scope *scope, Text text, Value *result, Error *error) {
    Buffer *output = result_open_string(scope, error);
    if (!output || !text_append(output, text, error)) {
        return false;
    }
    *result = result_close_string(output);
    return true;
}

bool number_to_long(Value number, DecimalFractions fractions, int64_t *whole) {
    if (number.type == BSON_TYPE_DECIMAL128) {
        _IDEC_flags flags = 0;
        Decimal decimal = decimal_read(number.data);
        *whole = fractions == DECIMALS_CUT ? bid128_to_int64_int(decimal, &flags)
                                           : bid128_to_int64_rnint(decimal, &flags);
        return !(flags & BID_INVALID_EXCEPTION);
    }
    *whole = value_integer(number);
    if (number.type == BSON_TYPE_DOUBLE) {
        double real = number_double(number);
        return real >= -0x1p63 && real < 0x1p63;
    }
    return value_is_number(number);
}
