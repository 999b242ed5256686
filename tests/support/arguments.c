#include "tests/support/arguments.h"

#include <glib.h>

#include "tests/support/give_up.h"

int32_t argument_count(const char *name, const char *text, int32_t fallback) {
    gint64 count = fallback;
    if (text && !g_ascii_string_to_signed(text, 10, 1, INT32_MAX, &count, nullptr)) {
        give_up("%s must be a whole number from 1 to %d, not \"%s\"", name, INT32_MAX, text);
    }
    return (int32_t)count;
}
