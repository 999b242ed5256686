// A step that writes to its own source reads its items again within the transaction. A write that an
// application made before is then seen, and one that it makes afterwards is a conflict.
#pragma once

#include "shared/work/sink.h"

// Brings the tray's items from `first` up to `end` up to date. Sets `*changed` if any was not.
bool reread_items(const Sink *sink, Tray *tray, guint first, guint end, bool *changed, Error *error);
