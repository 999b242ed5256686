// Serves /metrics, /healthz and /readyz at CHUNKLINE_METRICS, or does nothing if that is not set.
#pragma once

#include "shared/node/settings.h"

typedef struct Exporter Exporter;

// Once in a process, before its other threads start.
Exporter *exporter_new(Node node, const Settings *settings, Error *error);
void exporter_destroy(Exporter *exporter);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Exporter, exporter_destroy)
