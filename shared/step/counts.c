#include "shared/step/counts.h"

#define COUNT(name) {#name, offsetof(Counts, name)}

static const struct {
    const char *name;
    size_t offset;
} COUNTS[] = {COUNT(read),    COUNT(filtered),  COUNT(read_skips), COUNT(process_skips), COUNT(write_skips),
              COUNT(written), COUNT(unchanged), COUNT(commits),    COUNT(rollbacks),     COUNT(redelivered)};

#define COUNT_AT(counts, index) G_STRUCT_MEMBER(int64_t, counts, COUNTS[index].offset)

void counts_add(Counts *sum, const Counts *more) {
    for (size_t index = 0; index < G_N_ELEMENTS(COUNTS); index++) {
        COUNT_AT(sum, index) += COUNT_AT(more, index);
    }
}

Counts counts_since(const Counts *now, const Counts *before) {
    Counts counts = {};
    for (size_t index = 0; index < G_N_ELEMENTS(COUNTS); index++) {
        COUNT_AT(&counts, index) = COUNT_AT(now, index) - COUNT_AT(before, index);
    }
    return counts;
}

int64_t counts_skipped(const Counts *counts) {
    return counts->read_skips + counts->process_skips + counts->write_skips;
}

bson_t *counts_to_bson(const Counts *counts) {
    bson_t *document = bson_new();
    for (size_t index = 0; index < G_N_ELEMENTS(COUNTS); index++) {
        if (COUNTS[index].offset == offsetof(Counts, read_skips)) {
            BSON_APPEND_INT64(document, "skipped", counts_skipped(counts));
        }
        BSON_APPEND_INT64(document, COUNTS[index].name, COUNT_AT(counts, index));
    }
    return document;
}

void counts_append_to(bson_t *document, const Counts *counts) {
    g_autoptr(bson_t) fields = counts_to_bson(counts);
    BSON_APPEND_DOCUMENT(document, "counts", fields);
}

Counts counts_from(Value document) {
    Counts counts = {};
    for (size_t index = 0; index < G_N_ELEMENTS(COUNTS); index++) {
        COUNT_AT(&counts, index) = value_integer(value_field(document, COUNTS[index].name));
    }
    return counts;
}

char *counts_describe(const Counts *counts) {
    GString *text = g_string_new(nullptr);
    for (size_t index = 0; index < G_N_ELEMENTS(COUNTS); index++) {
        if (COUNT_AT(counts, index) || index == 0 || COUNTS[index].offset == offsetof(Counts, written)) {
            g_string_append_printf(text, "%s%s %" PRId64, text->len ? ", " : "", COUNTS[index].name,
                                   COUNT_AT(counts, index));
        }
    }
    return g_string_free(text, false);
}
