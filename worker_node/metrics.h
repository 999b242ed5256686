// A worker's metrics.
#pragma once

#include "shared/work/crew.h"

// Makes each series, so that its first rise shows as one.
void worker_metrics_start();

// For each message that the crew sends.
void worker_metrics_count(const Message *answer);

// Once a heartbeat.
void worker_metrics_sample(Crew *crew);
