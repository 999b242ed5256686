// Fills the `${scope.name}` placeholders of one text.
#pragma once

#include "reader_node/job/context.h"
#include "reader_node/job/node.h"

typedef struct {
    Value scopes;    // such as {params: {from: ...}}; below a scope, a dotted path or one dotted name
    GTimeZone *zone; // of dates that are typed without an offset, or spelt out
    const char *const *pending; // the scopes that hold only text, which no wrapper can read; may be nullptr
} Bindings;

// Whether the text has a placeholder, or the escape `$${`.
bool placeholder_syntax_in(const char *text);

// Whether it has a real one.
bool placeholder_in(const char *text);

// Whether it has one whose path is `path`, such as "partition", or goes on from there. nullptr fits any.
bool placeholder_under(const char *text, const char *path);

// The path of the first one from `cursor` on, which moves past it; else nullptr. The caller frees it.
char *placeholder_next(const char **cursor);

// Puts the result into the holder. A text that is one placeholder keeps that value's type, unless `as_text`.
bool placeholder_fill(const GString *text, const Bindings *bindings, Context context, bool as_text,
                      bson_t *holder, Error *error);
