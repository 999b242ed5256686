#include "tests/fuzz/target.h"

#include "shared/value/well_formed.h"

const FuzzTarget *const FUZZ_TARGETS[] = {&HEADER_TARGET,  &BROKER_TARGET,   &BODY_TARGET, &CHUNK_TARGET,
                                          &STEP_TARGET,    &PAGES_TARGET,    &JOB_TARGET,  &TEXT_TARGET,
                                          &PATTERN_TARGET, &SLAB_TARGET,     &CSV_TARGET,  &JSON_TARGET,
                                          &BSON_TARGET,    &ENCODERS_TARGET, nullptr};

GPtrArray *target_seeds(const FuzzTarget *target) {
    GPtrArray *seeds = g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref);
    target->sow(seeds);
    return seeds;
}

void sow_text(GPtrArray *seeds, const char *text) {
    g_ptr_array_add(seeds, g_bytes_new(text, strlen(text)));
}

void sow_document(GPtrArray *seeds, bson_t *document) {
    g_ptr_array_add(seeds, g_bytes_new(bson_get_data(document), document->len));
    bson_destroy(document);
}

Value document_of(GBytes *input) {
    size_t size = 0;
    const uint8_t *data = g_bytes_get_data(input, &size);
    return document_is_well_formed(data, size, CHECKED_LEVELS) ? value_document(data) : (Value){};
}

void require_explained(const Error *error) {
    REQUIRE(error->kind != ERROR_NONE && error->message[0]);
}

void requirement_failed(const char *file, int line, const char *condition) {
    g_printerr("%s:%d: this does not hold: %s\n", file, line, condition);
    abort();
}
