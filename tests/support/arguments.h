// The arguments and variables of the tools.
#pragma once

#include <stdint.h>

// A whole number from 1 to INT32_MAX, or `fallback` if there is no text. Gives up on anything else.
int32_t argument_count(const char *name, const char *text, int32_t fallback);
