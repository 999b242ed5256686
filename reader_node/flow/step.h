// What all kinds of step have in common: their record, their listeners and their log events.
#pragma once

#include "reader_node/repository/execution.h"

// The error is for STATUS_FAILED.
Status step_take_turn(const Execution *execution, size_t index, Error *error);
