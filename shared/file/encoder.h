// How results become a file's bytes. Workers encode pieces, and the reader puts them end to end.
#pragma once

#include "shared/step/file_output.h"
#include "shared/value/buffer.h"

typedef struct Encoder Encoder;

// `output` outlives it. It serves one thread.
Encoder *encoder_new(const FileOutput *output);
void encoder_destroy(Encoder *encoder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Encoder, encoder_destroy)

// Appends one record. One that the format cannot hold is ERROR_ITEM, and leaves the text as it was.
bool encoder_add(Encoder *encoder, Value document, Buffer *text, Error *error);

// Records as a piece of the file: the same bytes, or a gzip member. It takes the buffer's bytes over.
GBytes *encoder_seal(const Encoder *encoder, Buffer *text);

// The piece with which the file starts, such as a header row. A file of this piece alone is valid.
GBytes *encoder_opening(const Encoder *encoder);
