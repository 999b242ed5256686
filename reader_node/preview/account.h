// Prints what became of each item of a sample, and counts it.
#pragma once

#include "reader_node/preview/judge.h"

typedef enum {
    FATE_RESULTS,
    FATE_GROUPED,
    FATE_FILTERED,
    FATE_REJECTED,
    FATE_COUNT,
} Fate;

typedef struct {
    const char *label; // the item's `_id` or its place in a file, or a group's key
    Value item;        // missing for a group
    Fate fate;
    const char *cause;     // of its being filtered or rejected
    const GArray *rulings; // of Ruling; for a rejected item, up to the one at fault
} Entry;

// Set `step`; the rest start as zeros.
typedef struct {
    const StepDefinition *step;
    int64_t fates[FATE_COUNT];
    int64_t effects[EFFECT_COUNT];
} Account;

void account_add(Account *account, const Entry *entry);

// The totals, and what they would mean for a run.
void account_close(const Account *account);

// A file's bytes, as one line.
void print_record(const char *lead, Value record);
