// How the support code fails, so that tests and tools can share it.
#pragma once

// Prints the message. In a test it fails that test; in a tool it exits.
[[noreturn, gnu::format(printf, 1, 2)]] void give_up(const char *format, ...);

// Declares `text`, printed from the calling function's `format` and variable arguments.
// NOLINTBEGIN(bugprone-macro-parentheses): `text` is a declarator.
#define FORMAT_ARGUMENTS(text, format)                                                                       \
    va_list text##_arguments;                                                                                \
    va_start(text##_arguments, format);                                                                      \
    g_autofree char *text = g_strdup_vprintf(format, text##_arguments);                                      \
    va_end(text##_arguments)
// NOLINTEND(bugprone-macro-parentheses)
