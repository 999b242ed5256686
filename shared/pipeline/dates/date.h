// The arguments that date operators have in common.
#pragma once

#include "shared/pipeline/expression/arguments.h"
#include "shared/value/zone.h"

// The milliseconds of a date, a timestamp or an ObjectId.
bool date_instant(Value value, int64_t *milliseconds);
bool date_read_instant(Value value, int64_t *milliseconds, Error *error);

ReadOption date_read_whole;      // into an int64_t
ReadOption date_read_zone;       // into a Zone
ReadOption date_read_unit;       // into a TimeUnit
ReadOption date_read_week_start; // into an int: the days after Sunday

// Whether it is a string in which each `%` is followed by one of `specifiers`.
bool date_check_format(Value value, const char *specifiers, Error *error);

// Like option_evaluate for each, but a null format does not hide a bad zone.
bool date_evaluate_both(const Option *format, const Option *timezone, const Scope *scope, bool *is_null,
                        Error *error);

// `node`, or null if one of `options` is a constant null and some argument varies. The server folds such a
// call before it looks at the other arguments, even for a `startOfWeek` that the unit does not use.
const Expression *date_unless_null(Compiler *compiler, const Expression *node, const NamedArgument *arguments,
                                   const Option *const *options);

// Fails the item, in the name of an operator.
bool date_overflow(const char *name, Error *error);

// `2024-03-01T09:30:00.000Z`. It fails outside the years 0 to 9999.
bool date_append_iso(Buffer *output, int64_t instant, Error *error);

CompileOperator date_add_compile;
CompileOperator date_diff_compile;
CompileOperator date_from_parts_compile;
CompileOperator date_from_string_compile;
CompileOperator date_to_parts_compile;
CompileOperator date_part_compile;
CompileOperator date_to_string_compile;
CompileOperator date_trunc_compile;
