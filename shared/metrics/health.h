// Whether this node's loops are turning. A broker and a worker have one; a reader has one for each chunk step
// that runs, and none during a tasklet, which may take any time.
#pragma once

#include "shared/node/settings.h"

typedef struct Vitals Vitals;

// A loop is watched from here until its Vitals are destroyed.
Vitals *vitals_new();
void vitals_destroy(Vitals *vitals);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Vitals, vitals_destroy)

// Once a heartbeat. `connected` is false while the loop waits for a broker.
void vitals_beat(Vitals *vitals, bool connected);

// Each is nullptr if all is well, else the reason.
typedef struct {
    const char *unhealthy;
    const char *unready;
} Health;

Health health_check(Node node, int64_t lease_ms);
