#pragma once

#include "shared/value/value.h"

typedef struct {
    int64_t read;
    int64_t filtered;
    int64_t read_skips;
    int64_t process_skips;
    int64_t write_skips;
    int64_t written;
    int64_t unchanged;
    int64_t commits;
    int64_t rollbacks;
    int64_t redelivered;
} Counts;

void counts_add(Counts *sum, const Counts *more);
Counts counts_since(const Counts *now, const Counts *before);
int64_t counts_skipped(const Counts *counts);

// With `skipped`, the sum of the three kinds.
bson_t *counts_to_bson(const Counts *counts);
void counts_append_to(bson_t *document, const Counts *counts); // as its field `counts`

// What is missing counts as 0.
Counts counts_from(Value document);

// "read 30, filtered 10, written 20", with the rarer counts where they are not 0. The caller frees it.
char *counts_describe(const Counts *counts);
