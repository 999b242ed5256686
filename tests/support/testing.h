// cmocka, with the headers that it expects before it.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "shared/value/value.h"

// A document from Extended JSON, in which ' stands for ". The format is printf's.
[[gnu::format(printf, 1, 2)]] bson_t *json(const char *format, ...);

void assert_contains(const char *text, const char *part);
