#include "shared/base/error.h"

#include <glib.h>

void error_set(Error *error, ErrorKind kind, const void *at, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    *error = (Error){.kind = kind, .at = at};
    g_strlcpy(error->message, message, sizeof error->message);
}

void error_prefix(Error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *place = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *message = g_strconcat(place, ": ", error->message, nullptr);
    g_strlcpy(error->message, message, sizeof error->message);
}
