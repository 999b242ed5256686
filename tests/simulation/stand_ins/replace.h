// `REPLACE(f);` sends every call of f from another file to `simulated_f`, which reaches the original as
// `real_f`. The Makefile finds these lines, and gives their names to the linker's --wrap.
#pragma once

#define REPLACE(name)                                                                                        \
    typeof(name) real_##name __asm__("__real_" #name);                                                       \
    typeof(name) simulated_##name __asm__("__wrap_" #name)
