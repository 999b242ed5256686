// The parts of CSV_DECODER.
#pragma once

#include "shared/file/decoder.h"

bson_t *csv_inspect(const FileInput *input, Slab head, Mark *first, Error *error);

bool csv_parse(const FileInput *input, Value stored, Slab slab, const RecordSink *sink, Mark *failed_at,
               Error *error);
