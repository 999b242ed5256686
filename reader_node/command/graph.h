// A job's flow as a Mermaid flowchart.
#pragma once

#include "reader_node/job/job.h"

// The caller frees it.
char *graph_draw(const Job *job);
