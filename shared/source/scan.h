// Streams a range of a collection in `_id` order. A cursor that is killed or cut off is opened again where
// it was, so the caller sees each document once.
#pragma once

#include "shared/base/error.h"
#include "shared/step/definition.h"
#include "shared/step/range.h"

typedef struct Scan Scan;

// The arguments outlive the scan. `uuid` is the collection's, so that one put in its place is not read.
Scan *scan_new(const StepDefinition *step, Value uuid, Range range, Error *error);
void scan_destroy(Scan *scan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Scan, scan_destroy)

// At the end, `*item` is missing. It is valid until the next call.
bool scan_next(Scan *scan, Value *item, Error *error);

// The position at which a scan starts with this item.
bson_t *scan_position_of(Value item);
