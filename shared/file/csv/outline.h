// The order in which columns make a document. Dotted names nest, and need not be neighbours in the file.
#pragma once

#include "shared/file/csv/layout.h"

typedef enum {
    STROKE_CELL,
    STROKE_OPEN,
    STROKE_CLOSE,
} StrokeKind;

typedef struct {
    StrokeKind kind;
    Span name;    // within a column's
    size_t index; // a cell's column; for a close, the stroke that opened
    size_t start; // of an opened document, for whoever writes it
} Stroke;

// An array of Stroke.
GArray *outline_new(const Layout *layout);
