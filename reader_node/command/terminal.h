// Standard output for lines that hold users' text.
#pragma once

// Prints one line. Each control character in it is spelt as in JSON, so that it neither starts a line nor
// steers the terminal, and a line of JSON keeps its meaning.
[[gnu::format(printf, 1, 2)]] void print_line(const char *format, ...);

// The same for a line of a step's plan: indented, with the text in a column beside the label.
[[gnu::format(printf, 2, 3)]] void print_row(const char *label, const char *format, ...);
