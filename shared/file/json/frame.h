// Where records end, found without parsing them. The reader and the workers both go by this alone, so they
// agree on any bytes.
#pragma once

#include <stdint.h>

typedef enum {
    SHAPE_LINES,    // JSON Lines
    SHAPE_ARRAY,    // one array; a record takes the comma or the bracket after it
    SHAPE_SEQUENCE, // documents one after another, each on any number of lines
} JsonShape;

typedef enum {
    FRAME_WHOLE,    // more bytes would not change it
    FRAME_AT_END,   // whole if the file ends here
    FRAME_AWAITING, // whole if the next record starts right here
    FRAME_OPEN,     // the bytes end within it
    FRAME_TRAILED,  // the array's last, and other text follows the array
} FrameEnd;

typedef struct {
    const char *text_end; // the start, for a blank line or an empty array
    const char *next;     // the next record's start, or the end of the bytes
    int64_t lines;        // line feeds before `next`
    FrameEnd end;
} Frame;

// The record that begins at `start`, which is before `end`.
Frame json_frame(JsonShape shape, const char *start, const char *end);

int64_t json_count_lines(const char *start, const char *end);
