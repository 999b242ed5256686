// What the reply to a database command says besides `ok`.
#pragma once

#include "shared/base/error.h"
#include "shared/step/counts.h"

// The documents that a write command met count as read, and each as written or unchanged.
Counts command_reply_counts(const char *command, Value reply);

// The server answers `ok` to a write that refused documents, and to a `validate` that found damage.
bool command_reply_check(const char *command, const bson_t *reply, Error *error);
