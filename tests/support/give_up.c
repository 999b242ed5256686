#include "tests/support/give_up.h"

#include <glib/gprintf.h>

#include "tests/support/testing.h"

void give_up(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    fail();
    g_assert_not_reached();
}
