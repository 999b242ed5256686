// A fuzz target runs product code on any bytes, and aborts if a property does not hold.
#pragma once

#include "shared/base/error.h"
#include "shared/value/value.h"

typedef struct {
    const char *name;
    void (*sow)(GPtrArray *seeds); // of GBytes
    void (*run)(GBytes *input);
    bool takes_bson; // so that most mutations keep its lengths right
} FuzzTarget;

extern const FuzzTarget HEADER_TARGET, BROKER_TARGET, BODY_TARGET, CHUNK_TARGET, STEP_TARGET, PAGES_TARGET,
    JOB_TARGET, TEXT_TARGET, PATTERN_TARGET, SLAB_TARGET, CSV_TARGET, JSON_TARGET, BSON_TARGET,
    ENCODERS_TARGET;

// It ends with nullptr.
extern const FuzzTarget *const FUZZ_TARGETS[];

GPtrArray *target_seeds(const FuzzTarget *target);

void sow_text(GPtrArray *seeds, const char *text);

// Consumes the document.
void sow_document(GPtrArray *seeds, bson_t *document);

// Missing unless the input is exactly one well-formed document.
Value document_of(GBytes *input);

// A failure has a kind and a message.
void require_explained(const Error *error);

// Unlike g_assert, it cannot be compiled out.
#define REQUIRE(condition) ((condition) ? (void)0 : requirement_failed(__FILE__, __LINE__, #condition))
[[noreturn]] void requirement_failed(const char *file, int line, const char *condition);
