// A transaction ends at its first duplicate key. So once a unit has met one, it looks up its keys before it
// inserts, and finds all duplicates with one query for each unique index. What this cannot judge is left to
// the server: indexes that are partial or collated, and keys with null or an array.
#pragma once

#include "shared/work/bulk.h"

typedef struct Screen Screen;

Screen *screen_new(const Destination *destination, Error *error);
void screen_destroy(Screen *screen);

typedef bool RefuseItem(void *context, guint item, const char *reason, Error *error);

// Takes out of the batch the results of each item that would clash with the destination or with an earlier
// item.
bool screen_batch(const Screen *screen, const Destination *destination, Batch *batch, RefuseItem *refuse,
                  void *context, Error *error);
