// A reader's metrics, which it takes from its own events.
#pragma once

#include "shared/metrics/exporter.h"

// As exporter_new.
Exporter *reader_exporter_new(const Settings *settings, Error *error);
