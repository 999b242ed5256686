// Standard output for lines that hold users' text.
#pragma once

// Prints one line. Each control character in it is spelt as in JSON, so that it neither starts a line nor
// steers the terminal, and a line of JSON keeps its meaning.
[[gnu::format(printf, 1, 2)]] void print_line(const char *format, ...);
