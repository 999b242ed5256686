// What `check` says of a chunk step from the database and the files: its size, scans, partitions and write
// path. It only reads, and never a whole collection.
#pragma once

#include "reader_node/step/survey.h"

bool forecast_print(const Survey *survey, bool every_partition, Error *error);
