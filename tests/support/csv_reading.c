#include "tests/support/csv_reading.h"

#include "shared/value/number_text.h"
#include "tests/support/testing.h"

typedef struct {
    GString *text;
    int64_t first_line;
} Outcome;

static void spell_document(GString *text, Value document);

static void spell_value(GString *text, Value value) {
    if (value.type == BSON_TYPE_UTF8) {
        g_string_append_printf(text, "'%s'", value.data + 4);
    } else if (value.type == BSON_TYPE_DOCUMENT) {
        g_string_append_c(text, '{');
        spell_document(text, value);
        g_string_append_c(text, '}');
    } else if (value.type == BSON_TYPE_DATE_TIME) {
        g_autoptr(GDateTime) epoch = g_date_time_new_from_unix_utc(0);
        g_autoptr(GDateTime) date = g_date_time_add(epoch, value_integer(value) * 1000);
        g_autofree char *spelt = g_date_time_format_iso8601(date);
        g_string_append(text, spelt);
    } else if (value_is_number(value)) {
        char digits[NUMBER_TEXT_BYTES];
        number_spell(value, digits);
        g_string_append_printf(text, "%s:%s", value_type_name(value), digits);
    } else {
        g_autofree char *spelt = value_json(value);
        g_string_append(text, spelt);
    }
}

static void spell_document(GString *text, Value document) {
    const char *separator = "";
    FOR_EACH_FIELD (field, document) {
        g_string_append_printf(text, "%s%s=", separator, field.name);
        spell_value(text, field.value);
        separator = " ";
    }
}

static void note_good(void *context, Mark, Value document) {
    Outcome *outcome = context;
    spell_document(outcome->text, document);
    g_string_append_c(outcome->text, '\n');
}

static void note_bad(void *context, Mark mark, size_t, int64_t line, const char *column, const char *reason) {
    Outcome *outcome = context;
    g_string_append_printf(outcome->text, "bad %" PRId64 ":%s %s\n", outcome->first_line + mark.lines + line,
                           column ? column : "", reason);
}

static bool decode(Value step, Slab slab, Outcome *outcome, Error *error) {
    FileInput input = {.step = step};
    if (!file_input_read(value_field(step, "read"), &input, error)) {
        return false;
    }
    Mark first = {};
    size_t head = MIN(slab.size, (size_t)1 << 20);
    g_autoptr(bson_t) layout =
        CSV_DECODER.inspect(&input, (Slab){slab.data, head, head == slab.size}, &first, error);
    outcome->first_line = first.lines + 1;
    return layout && CSV_DECODER.parse(&input, value_of_bson(layout),
                                       (Slab){slab.data + first.offset, slab.size - first.offset, true},
                                       &(RecordSink){note_good, note_bad, outcome}, &(Mark){}, error);
}

char *csv_outcome(const char *step, const char *text, size_t size) {
    g_autoptr(bson_t) definition = json("%s", step);
    // With no NUL after it, so that the sanitizer sees a read past the end.
    g_autofree char *bytes = g_memdup2(text, MAX(size, 1));
    Outcome outcome = {g_string_new(nullptr), 0};
    Error error = {};
    if (!decode(value_of_bson(definition), (Slab){bytes, size, true}, &outcome, &error)) {
        g_string_append_printf(outcome.text, "error %s", error.message);
    }
    return g_strchomp(g_string_free(outcome.text, false));
}

static char *outcome_with(const char *settings, const char *text) {
    g_autofree char *step =
        g_strdup_printf("{'read': {'file': 'a.csv'%s%s}}", *settings ? ", " : "", settings);
    return csv_outcome(step, text, strlen(text));
}

void assert_csv(const char *settings, const char *text, const char *outcome) {
    g_autofree char *actual = outcome_with(settings, text);
    if (!g_str_equal(actual, outcome)) {
        fail_msg("%s\ngave\n%s\ninstead of\n%s", text, actual, outcome);
    }
}

void assert_csv_says(const char *settings, const char *text, const char *part) {
    g_autofree char *actual = outcome_with(settings, text);
    assert_contains(actual, part);
}
