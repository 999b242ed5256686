// An HTML page in the making. Markup comes only from format strings: every argument is escaped, so users'
// data stays text. The page owns the texts that these functions return.
#pragma once

#include "shared/value/value.h"

typedef struct {
    GString *html;
    GStringChunk *texts;
} Page;

Page page_new();
void page_release(Page *page);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Page, page_release)

// Its texts must be valid UTF-8, as those from the functions below are.
[[gnu::format(printf, 2, 3)]] void put(Page *page, const char *format, ...);

// Any bytes, or nullptr for none, cut to a length that suits a page. What is not UTF-8, and characters that
// control or reorder text, are spelt as escapes.
const char *shown(Page *page, const char *text);
const char *shown_field(Page *page, Value document, const char *path);

// The same for a value, much as JSON has it. Its cost does not follow the value's size.
const char *shown_value(Page *page, Value value);

const char *shown_number(Page *page, int64_t number); // "1,234"
const char *shown_duration(Page *page, int64_t milliseconds);
const char *shown_time(Page *page, int64_t milliseconds); // in UTC

// "1 item" or "1,234 items".
const char *shown_count(Page *page, int64_t count, const char *noun);
