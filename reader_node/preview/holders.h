// Which document has each value of a unique key: the target's, looked up once, until a result takes its
// place.
#pragma once

#include "shared/work/key_list.h"

typedef struct Holders Holders;

// Consumes `paths`, and `among`, the filter for the target's documents that count; with nullptr none does.
Holders *holders_new(const char *name, GStrv paths, bson_t *among);
void holders_destroy(Holders *holders);

const char *holders_name(const Holders *holders);

// Of the documents that it has copied.
size_t holders_bytes(const Holders *holders);

// Looks up those of the results' keys that are new to it.
bool holders_learn(Holders *holders, const Destination *target, const Batch *batch, Error *error);

// The document that has the same key as this one, or missing.
Value holders_find(Holders *holders, Value document);

// Whether that one is the target's own, rather than a result.
bool holders_is_stored(Holders *holders, Value document);

// That key as text. The caller frees it.
char *holders_describe_key(const Holders *holders, Value document);

// Gives the document's key to a copy of `holder`, or frees the key if that is missing.
void holders_set(Holders *holders, Value document, Value holder);

// Keeps, or takes back, all that was set since the last call.
void holders_settle(Holders *holders, bool keep);
