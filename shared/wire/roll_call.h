// Asks the broker for its workers, without joining it.
#pragma once

#include "shared/node/settings.h"

typedef struct RollCall RollCall;

RollCall *roll_call_new(const Settings *settings, Error *error);
void roll_call_destroy(RollCall *call);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RollCall, roll_call_destroy)

// An array with a document for each worker. It is nullptr once the time is over, and at once if nothing
// listens or the broker hangs up. An answer that comes late serves the next call.
bson_t *roll_call_ask(RollCall *call, int64_t patience_ms);
