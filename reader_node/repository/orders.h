// What operators ask of a running instance from elsewhere. The orders lie in the instance's document.
#pragma once

#include "reader_node/repository/execution.h"
#include "shared/step/throttle.h"

typedef struct OrderWatch OrderWatch;

// Until it is destroyed, a thread looks for orders to this execution. One to stop calls stop_request.
OrderWatch *order_watch_new(const Execution *execution);
void order_watch_destroy(OrderWatch *watch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OrderWatch, order_watch_destroy)

// The limits that an operator has set for the instance that this process runs.
Throttle ordered_throttle();

// Sets limits of a visited instance, for this run and later ones. `changes` is as for throttle_read, and a
// null in it takes that order back.
bool order_throttle(const Execution *visited, const bson_t *changes, Error *error);

bool order_read_throttle(const Execution *visited, Throttle *throttle, Error *error);

// Asks the reader of a visited instance to stop. `*running` tells whether there is one to ask.
bool order_stop(const Execution *visited, bool *running, Error *error);
