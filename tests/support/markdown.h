// The fenced blocks of the docs' pages.
#pragma once

#include <glib.h>

typedef struct {
    char *language;
    char *text;
    unsigned line; // of the opening fence
} Block;

// Each Block, in order. The caller unrefs the array.
GPtrArray *markdown_blocks(const char *page);

// The paths of README.md and of all files under docs/ that have this ending, sorted. The caller unrefs the
// array.
GPtrArray *docs_ending_in(const char *ending);

// The pattern's first group where it first matches, or nullptr; ^ and $ match at each line. The caller frees
// it.
char *first_capture(const char *text, const char *pattern);
