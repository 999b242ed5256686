#include "shared/file/csv/cells.h"

#include "shared/file/csv/dates.h"

constexpr size_t OBJECT_ID_DIGITS = 24;
static const char OBJECT_ID_OPENING[] = "ObjectId(";

static inline Converted put_32(uint8_t *to, bson_type_t type, uint32_t bits) {
    bits = GUINT32_TO_LE(bits);
    memcpy(to, &bits, sizeof bits);
    return (Converted){type, sizeof bits, nullptr};
}

static inline Converted put_64(uint8_t *to, bson_type_t type, uint64_t bits) {
    bits = GUINT64_TO_LE(bits);
    memcpy(to, &bits, sizeof bits);
    return (Converted){type, sizeof bits, nullptr};
}

static inline Converted refuse(const char *fault) {
    return (Converted){.fault = fault};
}

static inline Converted convert_string(const Cell *cell, Dialect dialect, uint8_t *to) {
    size_t size = cell->text.size;
    if (cell->quoted) {
        size = cell_unquote(*cell, dialect, (char *)to + 4);
    } else {
        memcpy(to + 4, cell->text.data, size);
    }
    to[4 + size] = 0;
    put_32(to, BSON_TYPE_UTF8, (uint32_t)size + 1);
    return (Converted){BSON_TYPE_UTF8, size + 5, nullptr};
}

// An int where one will do, unless the type is a long.
static Converted convert_whole(Span text, ColumnType type, Notation notation, uint8_t *to) {
    int64_t whole = 0;
    const char *fault = csv_whole(text, notation, &whole);
    if (fault) {
        return refuse(fault);
    }
    if (type != COLUMN_LONG && whole >= INT32_MIN && whole <= INT32_MAX) {
        return put_32(to, BSON_TYPE_INT32, (uint32_t)whole);
    }
    return type == COLUMN_INT ? refuse("does not fit in an int; make the column a long in `types`")
                              : put_64(to, BSON_TYPE_INT64, (uint64_t)whole);
}

static Converted convert_double(Span text, Notation notation, uint8_t *to) {
    double real = 0;
    const char *fault = csv_double(text, notation, &real);
    uint64_t bits;
    memcpy(&bits, &real, sizeof bits);
    return fault ? refuse(fault) : put_64(to, BSON_TYPE_DOUBLE, bits);
}

static Converted convert_decimal(Span text, Notation notation, uint8_t *to) {
    Decimal decimal = {};
    const char *fault = csv_decimal(text, notation, &decimal);
    put_64(to, BSON_TYPE_DECIMAL128, decimal.w[0]);
    put_64(to + 8, BSON_TYPE_DECIMAL128, decimal.w[1]);
    return (Converted){BSON_TYPE_DECIMAL128, sizeof decimal, fault};
}

static Converted convert_bool(Span text, uint8_t *to) {
    static const char *const WORDS[] = {"false", "true", "0", "1", "no", "yes", "f", "t", "n", "y"};
    for (size_t i = 0; i < G_N_ELEMENTS(WORDS); i++) {
        if (span_spells(text, WORDS[i])) {
            *to = i % 2;
            return (Converted){BSON_TYPE_BOOL, 1, nullptr};
        }
    }
    return refuse("is not a bool, which is true, false, yes, no, 1 or 0");
}

static Converted convert_date(Span text, const char *format, Zone *zone, uint8_t *to) {
    int64_t instant = 0;
    const char *fault = csv_date(text, format, zone, &instant);
    return fault ? refuse(fault) : put_64(to, BSON_TYPE_DATE_TIME, (uint64_t)instant);
}

static inline bool is_wrapped_object_id(Span text) {
    return text.size == strlen(OBJECT_ID_OPENING) + OBJECT_ID_DIGITS + 1 && text.data[text.size - 1] == ')' &&
           memcmp(text.data, OBJECT_ID_OPENING, strlen(OBJECT_ID_OPENING)) == 0;
}

static Converted convert_object_id(Span text, uint8_t *to) {
    if (is_wrapped_object_id(text)) {
        text = (Span){text.data + strlen(OBJECT_ID_OPENING), OBJECT_ID_DIGITS};
    }
    if (text.size != OBJECT_ID_DIGITS || !bson_oid_is_valid(text.data, text.size)) {
        return refuse("is not an ObjectId, which has 24 hexadecimal digits");
    }
    bson_oid_t id;
    bson_oid_init_from_string_unsafe(&id, text.data);
    memcpy(to, id.bytes, sizeof id.bytes);
    return (Converted){BSON_TYPE_OID, sizeof id.bytes, nullptr};
}

// Only what is a number in JSON, and fits, so that `01234` and a long account number keep their digits.
static Converted convert_if_number(Span text, Notation notation, uint8_t *to) {
    size_t first = text.size > 0 && text.data[0] == '-';
    bool whole = true;
    bool plain =
        first < text.size && g_ascii_isdigit(text.data[first]) &&
        (text.data[first] != '0' || first + 1 == text.size || !g_ascii_isdigit(text.data[first + 1]));
    for (size_t i = first; plain && i < text.size; i++) {
        whole &= g_ascii_isdigit(text.data[i]);
        plain = g_ascii_isalnum(text.data[i]) || text.data[i] == notation.mark || text.data[i] == '+' ||
                text.data[i] == '-';
    }
    if (!plain) {
        return refuse("");
    }
    return whole ? convert_whole(text, COLUMN_AUTO, notation, to) : convert_double(text, notation, to);
}

Converted cell_convert(const Cell *cell, const Column *column, const Layout *layout, Zone *zone,
                       uint8_t *to) {
    if (column->type == COLUMN_STRING || column->type == COLUMN_AUTO) {
        Converted special = refuse("");
        if ((!column->declared || column->type == COLUMN_AUTO) && is_wrapped_object_id(cell->text)) {
            special = convert_object_id(cell->text, to);
        } else if (column->type == COLUMN_AUTO) {
            special = convert_if_number(span_trim(cell->text), layout->notation, to);
        }
        return special.fault ? convert_string(cell, layout->dialect, to) : special;
    }
    Span text = span_trim(cell->text);
    if (text.size == 0) {
        return (Converted){BSON_TYPE_NULL, 0, nullptr};
    }
    switch (column->type) {
    case COLUMN_DOUBLE:
        return convert_double(text, layout->notation, to);
    case COLUMN_DECIMAL:
        return convert_decimal(text, layout->notation, to);
    case COLUMN_BOOL:
        return convert_bool(text, to);
    case COLUMN_DATE:
        return convert_date(text, column->date_format, zone, to);
    case COLUMN_OBJECT_ID:
        return convert_object_id(text, to);
    default:
        return convert_whole(text, column->type, layout->notation, to);
    }
}
