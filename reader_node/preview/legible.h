// Values as people read them. The caller frees each text.
#pragma once

#include "shared/value/value.h"

// As JSON, but numbers, dates and ObjectIds stand bare: 1.10, 2024-03-01T09:30:00Z.
char *legible(Value value);

// The same, cut to fit a line.
char *legible_briefly(Value value);

// Cuts a text so, from the byte `start` on, which begins a character.
char *legible_cut(const char *text, size_t start);
