// The entries of a task's `exec` as the texts that the program gets.
#pragma once

#include "shared/base/error.h"
#include "shared/value/value.h"

// The caller frees it.
GStrv program_arguments(Value task, Error *error);
