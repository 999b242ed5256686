#include "shared/file/csv/numbers.h"

#include "shared/value/number_text.h"

constexpr size_t MAX_NUMBER_BYTES = 400; // the largest double in full has 309 digits
constexpr int MAX_PLAIN_DIGITS = 18;
constexpr int MAX_EXACT_DOUBLE_DIGITS = 15;
constexpr size_t MAX_DECIMAL_DIGITS = 34;
constexpr uint64_t DECIMAL_BIAS = 6176;
constexpr int DECIMAL_EXPONENT_SHIFT = 49;

static const char NO_NUMBER[] = "is not a number; correct it, or make the column a string in `types`";

// Digits with at most a minus and a decimal mark.
typedef struct {
    uint64_t digits;
    int count;
    int decimals;
    bool negative;
} Plain;

static inline bool read_plain(Span text, char mark, Plain *plain) {
    const char *at = text.data;
    const char *end = at + text.size;
    *plain = (Plain){.negative = at < end && *at == '-'};
    at += plain->negative;
    plain->count = (int)(end - at);
    if (at == end || end - at > MAX_PLAIN_DIGITS) {
        return false;
    }
    for (; at < end; at++) {
        unsigned digit = (unsigned)(*at - '0');
        if (digit <= 9) {
            plain->digits = (plain->digits * 10) + digit;
        } else if (*at == mark && mark && plain->decimals == 0 && at + 1 < end) {
            plain->decimals = (int)(end - at - 1);
            plain->count--;
        } else {
            return false;
        }
    }
    return true;
}

// A number in C's spelling, laid out as the BSON string that shared/value reads.
typedef struct {
    uint32_t length;
    char text[MAX_NUMBER_BYTES + 1];
} Spelling;

static Value spelling_value(Spelling *spelling) {
    uint32_t size = (uint32_t)strlen(spelling->text) + 1;
    spelling->length = GUINT32_TO_LE(size);
    return (Value){(const uint8_t *)spelling, size + 4, BSON_TYPE_UTF8};
}

static size_t separator_size(const char *at, char mark) {
    const char *const separators[] = {mark == '.' ? "," : ".", " ", "'", "\u00A0", "\u202F", "\u2019"};
    for (size_t i = 0; i < G_N_ELEMENTS(separators); i++) {
        if (g_str_has_prefix(at, separators[i])) {
            return strlen(separators[i]);
        }
    }
    return 0;
}

static size_t copy_digits(const char **from, char **to) {
    size_t count = strspn(*from, "0123456789");
    *to = mempcpy(*to, *from, count);
    *from += count;
    return count;
}

// Thousands are grouped by one sign, in threes.
static bool copy_whole_part(const char **from, char **to, char mark) {
    bool zero_first = **from == '0';
    size_t leading = copy_digits(from, to);
    const char *separator = *from;
    size_t size = separator_size(separator, mark);
    while (size > 0 && strncmp(*from, separator, size) == 0) {
        *from += size;
        if (leading < 1 || leading > 3 || zero_first || copy_digits(from, to) != 3) {
            return false;
        }
    }
    return leading > 0 || (**from == mark && g_ascii_isdigit((*from)[1]));
}

static bool respell(Span text, char mark, Spelling *spelling) {
    char source[MAX_NUMBER_BYTES + 1];
    if (text.size > MAX_NUMBER_BYTES) {
        return false;
    }
    *(char *)mempcpy(source, text.data, text.size) = 0;
    const char *from = source;
    char *to = spelling->text;
    if (*from == '-' || g_str_has_prefix(from, "\u2212")) {
        *to++ = '-';
        from = g_utf8_next_char(from);
    } else {
        from += *from == '+';
    }
    Span rest = {from, text.size - (size_t)(from - source)};
    if (span_spells(rest, "nan") || span_spells(rest, "inf") || span_spells(rest, "infinity")) {
        memcpy(to, from, rest.size + 1);
        return true;
    }
    if (!copy_whole_part(&from, &to, mark)) {
        return false;
    }
    if (*from == mark) {
        from++;
        *to++ = '.';
        copy_digits(&from, &to);
    }
    if (*from == 'e' || *from == 'E') {
        *to++ = *from++;
        if (*from == '+' || *from == '-') {
            *to++ = *from++;
        }
        if (copy_digits(&from, &to) == 0) {
            return false;
        }
    }
    *to = 0;
    return from == source + text.size;
}

// Under a mark that is only presumed, `1.234` is still taken at its word, unless it has to be `whole`.
static const char *spell(Span text, Notation notation, bool whole, Spelling *spelling) {
    char mark = notation.mark ? notation.mark : '.';
    bool fits = respell(text, mark, spelling);
    if (fits && notation.sure) {
        return nullptr;
    }
    Spelling other;
    if (!respell(text, mark == '.' ? ',' : '.', &other)) {
        return fits ? nullptr : NO_NUMBER;
    }
    if (!fits && notation.mark) {
        return mark == '.' ? "is not a number with a decimal point; if the file has decimal commas, set "
                             "`decimal_mark: \",\"`"
                           : "is not a number with a decimal comma; if the file has decimal points, set "
                             "`decimal_mark: \".\"`";
    }
    if (!fits) {
        *spelling = other;
        return nullptr;
    }
    bool literal = notation.mark && !whole && strchr(spelling->text, '.');
    return literal || g_str_equal(spelling->text, other.text)
               ? nullptr
               : "may have a decimal mark or a thousands separator; set `decimal_mark` to \".\" or \",\"";
}

const char *csv_whole(Span text, Notation notation, int64_t *whole) {
    Plain plain;
    if (read_plain(text, 0, &plain)) {
        *whole = plain.negative ? -(int64_t)plain.digits : (int64_t)plain.digits;
        return nullptr;
    }
    Spelling spelling;
    const char *fault = spell(text, notation, true, &spelling);
    if (fault) {
        return fault;
    }
    // A spreadsheet's 1.23457E+11 has lost digits, so an exponent does not pass.
    char *rest = spelling.text + strspn(spelling.text, "-0123456789");
    if (*rest && (*rest != '.' || rest[1 + strspn(rest + 1, "0")] || rest == spelling.text)) {
        return "is not a whole number; if it is right, make the column a decimal in `types`";
    }
    *rest = 0;
    return whole_from_text(spelling_value(&spelling), whole) == VERDICT_TAKEN
               ? nullptr
               : "does not fit in 64 bits; make the column a decimal or a string in `types`";
}

const char *csv_double(Span text, Notation notation, double *real) {
    static const double POWERS[] = {1,   1e1, 1e2,  1e3,  1e4,  1e5,  1e6,  1e7,
                                    1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};
    Plain plain;
    // Both operands are exact, so the quotient is rounded as strtod would.
    if (read_plain(text, notation.mark, &plain) && plain.count <= MAX_EXACT_DOUBLE_DIGITS) {
        double size = (double)plain.digits / POWERS[plain.decimals];
        *real = plain.negative ? -size : size;
        return nullptr;
    }
    Spelling spelling;
    const char *fault = spell(text, notation, false, &spelling);
    if (fault || double_from_text(spelling_value(&spelling), real) == VERDICT_TAKEN) {
        return fault;
    }
    return "is out of a double's range; make the column a decimal in `types`";
}

// From the first that is not 0 to the last.
static size_t significant_digits(const char *text) {
    size_t count = 0;
    size_t significant = 0;
    for (text += strspn(text, "-0."); g_ascii_isdigit(*text) || *text == '.'; text++) {
        count += *text != '.';
        significant = *text > '0' ? count : significant;
    }
    return significant;
}

const char *csv_decimal(Span text, Notation notation, Decimal *decimal) {
    Plain plain;
    if (read_plain(text, notation.mark, &plain)) {
        uint64_t exponent = (DECIMAL_BIAS - (uint64_t)plain.decimals) << DECIMAL_EXPONENT_SHIFT;
        *decimal = (Decimal){{plain.digits, exponent | (plain.negative ? DECIMAL_SIGN : 0)}};
        return nullptr;
    }
    Spelling spelling;
    const char *fault = spell(text, notation, false, &spelling);
    if (fault || (significant_digits(spelling.text) <= MAX_DECIMAL_DIGITS &&
                  decimal_from_text(spelling_value(&spelling), decimal) == VERDICT_TAKEN)) {
        return fault;
    }
    return "does not fit in a decimal, which has 34 digits; make the column a double or a string in `types`";
}

char csv_mark_shown(Span text) {
    Plain plain;
    Spelling spelling;
    if (read_plain(text, 0, &plain)) {
        return 0;
    }
    bool pointed = respell(text, '.', &spelling);
    if (pointed == respell(text, ',', &spelling)) {
        return 0;
    }
    return pointed ? '.' : ',';
}

bool csv_is_number(Span text) {
    Spelling spelling;
    return (respell(text, '.', &spelling) || respell(text, ',', &spelling)) &&
           strpbrk(spelling.text, "0123456789");
}
