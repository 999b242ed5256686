// Gets the matches of keys with few queries: from the process's cache, else with the other keys that the
// same tray of items wants.
#pragma once

#include "shared/pipeline/join/query.h"

typedef struct Fetcher Fetcher;

Fetcher *fetcher_new(Foreign foreign);
void fetcher_destroy(Fetcher *fetcher);

// The first note after a fetch starts a new tray.
void fetcher_note(Fetcher *fetcher, Value key);
bool fetcher_fetch(Fetcher *fetcher, Error *error);

// An array in `_id` order, valid until the next call; or missing, if it would not fit in a document.
bool fetcher_get(Fetcher *fetcher, Value key, Value *matches, Error *error);
