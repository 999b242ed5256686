// What came of reading or converting a value that the server may refuse.
#pragma once

typedef enum {
    VERDICT_TAKEN,
    VERDICT_REFUSED, // the server refuses it too
    VERDICT_UNKNOWN, // the server may take it, so this must not pass for a refusal
} Verdict;

static inline Verdict taken_if(bool condition) {
    return condition ? VERDICT_TAKEN : VERDICT_REFUSED;
}
