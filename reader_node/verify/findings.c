#include "reader_node/verify/findings.h"

#include "shared/file/json_text.h"

static const char *const KIND_NAMES[FINDING_KINDS] = {"missing", "extra", "different", "failed"};

static bool print_line(const Findings *findings, FindingKind kind, const bson_t *details) {
    g_autoptr(bson_t) line = BCON_NEW("step", BCON_UTF8(findings->step), "kind", BCON_UTF8(KIND_NAMES[kind]));
    bson_concat(line, details);
    g_auto(Buffer) text = {};
    bool spelt = json_text_append(&text, value_of_bson(line), &(Error){});
    if (spelt) {
        buffer_append(&text, "\n", 1);
        fwrite(text.data, 1, text.size, stdout);
    }
    return spelt;
}

// For details that JSON cannot spell, such as text that is not UTF-8.
static void print_as_bytes(const Findings *findings, FindingKind kind, const bson_t *details) {
    g_autofree char *encoded = g_base64_encode(bson_get_data(details), details->len);
    g_autoptr(bson_t) bytes = BCON_NEW("base64", BCON_UTF8(encoded));
    g_autoptr(bson_t) keyed = bson_new();
    value_append_to(keyed, "key", value_field(value_of_bson(details), "key"));
    bson_concat(keyed, bytes);
    if (!print_line(findings, kind, keyed)) {
        print_line(findings, kind, bytes);
    }
}

void findings_add(Findings *findings, FindingKind kind, bson_t *details) {
    findings->counts[kind]++;
    if (!findings->is_silent && !print_line(findings, kind, details)) {
        print_as_bytes(findings, kind, details);
    }
    bson_destroy(details);
}

void findings_add_failure(Findings *findings, Value key, const char *reason) {
    if (findings->spare_skips-- > 0) {
        findings->skipped++;
        return;
    }
    g_autofree char *text = g_utf8_make_valid(reason, -1);
    bson_t *details = bson_new();
    value_append_to(details, "key", key);
    BSON_APPEND_UTF8(details, "error", text);
    findings_add(findings, FINDING_FAILED, details);
}

int64_t findings_total(const Findings *findings) {
    int64_t total = 0;
    for (size_t kind = 0; kind < FINDING_KINDS; kind++) {
        total += findings->counts[kind];
    }
    return total;
}

bson_t *findings_to_bson(const Findings *findings) {
    bson_t *fields = bson_new();
    BSON_APPEND_INT64(fields, "results", findings->results);
    BSON_APPEND_INT64(fields, "skipped", findings->skipped);
    for (size_t kind = 0; kind < FINDING_KINDS; kind++) {
        BSON_APPEND_INT64(fields, KIND_NAMES[kind], findings->counts[kind]);
    }
    return fields;
}

char *findings_describe(const Findings *findings) {
    GString *text = g_string_new("");
    for (size_t kind = 0; kind < FINDING_KINDS; kind++) {
        int64_t count = findings->counts[kind];
        if (count > 0) {
            g_string_append_printf(text, "%s%" PRId64 " %s", text->len ? ", " : "", count, KIND_NAMES[kind]);
        }
    }
    return g_string_free(text, false);
}
