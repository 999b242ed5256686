// What operators ask of a running instance from elsewhere. The orders lie in the instance's document.
#pragma once

#include "reader_node/repository/execution.h"

typedef struct OrderWatch OrderWatch;

// Until it is destroyed, a thread looks for orders to this execution. One to stop calls stop_request.
OrderWatch *order_watch_new(const Execution *execution);
void order_watch_destroy(OrderWatch *watch);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(OrderWatch, order_watch_destroy)

// Asks the reader of a visited instance to stop. `*running` tells whether there is one to ask.
bool order_stop(const Execution *visited, bool *running, Error *error);
