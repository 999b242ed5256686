// The operators that tell a value's type or change it.
#pragma once

#include "shared/pipeline/expression/arguments.h"

CompileOperator type_compile;
CompileOperator is_number_compile;
CompileOperator convert_compile;
CompileOperator convert_shorthand_compile; // its variant is the bson_type_t; binData stands for a UUID
