// A reader's run of the scenario's step. This stands in for the job file, the flow, the survey and the
// partitioner.
#pragma once

#include "reader_node/repository/execution.h"

// It sets `counts` if the step is complete.
Status reader_run(Counts *counts, Error *error);
