// The arguments that date operators have in common.
#pragma once

#include "shared/pipeline/expression/arguments.h"
#include "shared/value/zone.h"

// The milliseconds of a date, a timestamp or an ObjectId.
bool date_read_instant(Value value, int64_t *milliseconds, Error *error);

ReadOption date_read_zone;       // into a Zone
ReadOption date_read_unit;       // into a TimeUnit
ReadOption date_read_week_start; // into an int: the days after Sunday

CompileOperator date_part_compile;
CompileOperator date_to_string_compile;
CompileOperator date_trunc_compile;
