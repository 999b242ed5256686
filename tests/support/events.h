// The JSON events that a node has logged so far. Lines that are not JSON are passed over.
#pragma once

#include "shared/value/value.h"
#include "tests/support/process.h"

// Each bson_t event of that name, or of any name for nullptr, oldest first. The caller unrefs the array.
GPtrArray *events_named(Process *node, const char *name);

unsigned event_count(Process *node, const char *name);

// Waits until there is such an event, or that many. Gives up at once if the node ends without.
void event_await(Process *node, const char *name);
void event_await_count(Process *node, const char *name, unsigned count);

// These look at the newest such event, and give up if there is none or it lacks the (dotted) field.
int64_t event_integer(Process *node, const char *name, const char *field);
const char *event_text(Process *node, const char *name, const char *field);

// The newest such event has at least these fields: "{'status': 'COMPLETED', 'written': %d}".
[[gnu::format(printf, 3, 4)]] void assert_event(Process *node, const char *name, const char *format, ...);
