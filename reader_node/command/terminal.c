#include "reader_node/command/terminal.h"

#include <glib.h>
#include <stdio.h>

void print_line(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    g_autofree char *valid = g_utf8_make_valid(g_strchomp(text), -1);
    g_autoptr(GString) line = g_string_new(nullptr);
    for (const char *next = valid; *next; next = g_utf8_next_char(next)) {
        gunichar character = g_utf8_get_char(next);
        if (g_unichar_iscntrl(character)) {
            g_string_append_printf(line, "\\u%04x", character);
        } else {
            g_string_append_unichar(line, character);
        }
    }
    puts(line->str);
}

void print_row(const char *label, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    print_line("  %-10s %s", label, text);
}
