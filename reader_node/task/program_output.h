// Turns what a program writes to a pipe into log events, one a line.
#pragma once

#include "shared/node/log.h"

// A longer line becomes several events.
constexpr size_t MAX_OUTPUT_LINE_BYTES = 2000;

typedef struct {
    int pipe; // -1 once it is closed
    const char *stream;
    const LogScope *scope;
    char pending[MAX_OUTPUT_LINE_BYTES + 1];
    size_t length;
    char *last_line; // that was not blank, or nullptr; the owner frees it
} ProgramOutput;

// One read, which waits if the pipe is empty. Returns how many bytes it took; at the end it closes the pipe.
size_t program_output_read(ProgramOutput *output);

// Logs what is in the pipe now and closes it, whoever may still hold the other end.
void program_output_finish(ProgramOutput *output);
