// The seeds that an oracle test runs: TEST_ORACLE_SEEDS of them, from TEST_ORACLE_SEED on.
#pragma once

#include <glib.h>
#include <stdint.h>

typedef struct {
    uint32_t first;
    uint32_t count;
} Seeds;

static inline Seeds oracle_seeds(void) {
    const char *first = g_getenv("TEST_ORACLE_SEED");
    const char *count = g_getenv("TEST_ORACLE_SEEDS");
    return (Seeds){first ? (uint32_t)g_ascii_strtoull(first, nullptr, 10) : 1,
                   count ? (uint32_t)g_ascii_strtoull(count, nullptr, 10) : 8};
}
