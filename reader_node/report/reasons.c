#include "reader_node/report/reasons.h"

constexpr guint MAX_REASONS = 1000;
constexpr guint EXAMPLES = 3;

static void reason_destroy(void *pointer) {
    Reason *reason = pointer;
    g_free(reason->phase);
    g_free(reason->first_error);
    g_ptr_array_unref(reason->examples);
    g_free(reason);
}

Reasons reasons_new() {
    return (Reasons){g_ptr_array_new_with_free_func(reason_destroy),
                     g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr), g_string_new(nullptr),
                     0};
}

void reasons_release(Reasons *reasons) {
    g_ptr_array_unref(reasons->reasons);
    g_hash_table_unref(reasons->by_key);
    g_string_free(reasons->key, true);
}

// A long value may have been cut short, and then reaches to the end.
static const char *past_quotation(const char *opening) {
    const char *next = opening + 1;
    while (*next && (*next != *opening || g_ascii_isalnum(next[1]))) {
        next += *next == '\\' && next[1] ? 2 : 1;
    }
    return next + (*next != '\0');
}

static const char *past_document(const char *next) {
    int depth = 0;
    do {
        depth += (*next == '{') - (*next == '}');
        next = *next == '"' ? past_quotation(next) : next + 1;
    } while (*next && depth > 0);
    return next;
}

static const char *past_number(const char *next) {
    while (g_ascii_isalnum(*next) || (*next && strchr(".,:-", *next) && g_ascii_isdigit(next[1]))) {
        next++;
    }
    return next;
}

// Past the value that starts here, or nullptr if none does. What stands within a word is none, as in "E11000"
// and "can't"; nor is a column's name, which stands in brackets.
static const char *past_value(const char *error, const char *next) {
    int before = next > error ? next[-1] : ' ';
    if (*next == '{') {
        return past_document(next);
    }
    if (g_ascii_isalnum(before) || before == '_') {
        return nullptr;
    }
    if (*next == '"' || *next == '\'' || (*next == '`' && before == ' ')) {
        return past_quotation(next);
    }
    return g_ascii_isdigit(next[*next == '-']) ? past_number(next) : nullptr;
}

// The values past the 63rd share a bit.
static uint64_t bit_of(unsigned place) {
    return UINT64_C(1) << MIN(place, 63);
}

static void append_without(GString *text, const char *error, uint64_t values) {
    const char *copied = error;
    unsigned place = 0;
    for (const char *next = error; *next;) {
        const char *end = past_value(error, next);
        if (end && values & bit_of(place++)) {
            g_string_append(g_string_append_len(text, copied, next - copied), "…");
            copied = end;
        }
        next = end ? end : next + 1;
    }
    g_string_append(text, copied);
}

// Of two errors that are alike but for their values.
static uint64_t differing_values(const char *first, const char *second) {
    uint64_t values = 0;
    unsigned place = 0;
    for (const char *one = first, *other = second; *one && *other;) {
        const char *end = past_value(first, one);
        const char *other_end = past_value(second, other);
        if (end && other_end) {
            bool same = end - one == other_end - other && memcmp(one, other, (size_t)(end - one)) == 0;
            values |= same ? 0 : bit_of(place);
            place++;
        }
        one = end ? end : one + 1;
        other = other_end ? other_end : other + 1;
    }
    return values;
}

char *reason_describe(const Reason *reason) {
    GString *text = g_string_new(nullptr);
    append_without(text, reason->first_error, reason->varying);
    return g_string_free(text, false);
}

void reasons_add(Reasons *reasons, Value reject) {
    const char *phase = value_text(value_field(reject, "phase"));
    const char *error = value_text(value_field(reject, "error"));
    if (!phase || !error) {
        return;
    }
    reasons->count++;
    GString *key = g_string_assign(reasons->key, phase);
    append_without(key, error, UINT64_MAX);
    Reason *reason = g_hash_table_lookup(reasons->by_key, key->str);
    if (!reason && reasons->reasons->len == MAX_REASONS) {
        return;
    }
    if (!reason) {
        reason = g_new(Reason, 1);
        *reason = (Reason){
            .phase = g_strdup(phase), .first_error = g_strdup(error), .examples = document_list_new()};
        g_ptr_array_add(reasons->reasons, reason);
        g_hash_table_insert(reasons->by_key, g_strdup(key->str), reason);
    }
    reason->count++;
    reason->varying |=
        g_str_equal(error, reason->first_error) ? 0 : differing_values(reason->first_error, error);
    if (reason->examples->len < EXAMPLES) {
        g_ptr_array_add(reason->examples, value_to_bson(value_field(reject, "_id")));
    }
}

static int commoner_first(const void *one, const void *other) {
    int64_t left = (*(const Reason *const *)one)->count;
    int64_t right = (*(const Reason *const *)other)->count;
    return (left < right) - (left > right);
}

void reasons_rank(Reasons *reasons) {
    g_ptr_array_sort(reasons->reasons, commoner_first);
}
