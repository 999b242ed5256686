// A loaded staging collection replaces a scope of the target in ranges of `_id`, each one transaction
// that deletes the old rows and inserts the new. So each row is the old or the new one at any moment.
#pragma once

#include "reader_node/step/phase.h"

// What one transaction takes, of old and new rows together.
constexpr int64_t PUBLISHED_ROWS = 200'000;
constexpr int64_t PUBLISHED_BYTES = 16 << 20;

// The caller holds the lease on the target.
Status publishing_run(StepRun *run, Error *error);
