// What must hold after every step. The stand-ins report each change as it happens.
#pragma once

#include "shared/base/error.h"
#include "shared/step/counts.h"

void invariants_open();
void invariants_close();

// A result has become part of the target.
void invariants_see_result(int64_t id);
bool invariants_have_result(int64_t id);

// A transaction has committed.
void invariants_see_commit();

// A document of the repository has changed. Either version may be missing.
void invariants_see_write(const char *collection, Value before, Value after);

void invariants_see_piece(int64_t offset, GBytes *piece);
void invariants_see_publishing(int64_t bytes);

// The running reader has ended in one of these ways.
void invariants_see_completion(const Counts *counts);
void invariants_see_failure(const Error *error);

// Once the last late message and request has arrived.
void invariants_check_end();
