// The items in hand: a chunk, or as many of a range. They stay as they came, so that a commit can be tried
// again without one of them, and that one be stored as it was read.
#pragma once

#include "shared/base/error.h"
#include "shared/file/records.h"
#include "shared/value/value.h"

typedef struct {
    GPtrArray *owned;   // of GBytes
    GArray *items;      // of Value
    GHashTable *faults; // by index: why the target has refused the item
    GHashTable *gone;   // the indexes of those that were deleted, or no longer match, since they were read
    Records *records;   // if the items were parsed from a file, else nullptr
} Tray;

// Consumes the bytes, which are documents end to end. Release the tray after a failure too.
bool tray_fill(Tray *tray, GBytes *items, Error *error);

// The same for a peer's bytes, which are checked throughout.
bool tray_fill_checked(Tray *tray, GBytes *items, Error *error);

// The same with a file's records, which it consumes.
bool tray_fill_records(Tray *tray, Records *records, Error *error);

void tray_release(Tray *tray);

static inline Value tray_item(const Tray *tray, guint index) {
    return g_array_index(tray->items, Value, index);
}

// Puts the item's place in its file, or else "the item with _id X", in front of the error.
void tray_blame(const Tray *tray, guint index, Error *error);

// nullptr if it has none.
const char *tray_fault(const Tray *tray, guint index);
void tray_set_fault(Tray *tray, guint index, const char *message);

bool tray_is_gone(const Tray *tray, guint index);

// Takes note of what the item is now; missing if it is gone. Returns whether that is news.
bool tray_refresh(Tray *tray, guint index, Value item);
