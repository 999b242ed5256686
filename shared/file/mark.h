// Marks that count from a file's start, as they are stored and as people read them.
#pragma once

#include "shared/file/decoder.h"

static inline Mark mark_plus(Mark start, Mark further) {
    return (Mark){start.offset + further.offset, start.lines + further.lines,
                  start.records + further.records};
}

// `{offset, line, record}`. The offset counts from 0, the other two from 1.
bson_t *mark_position(Mark mark);

// An empty position is the first record's, which the file's context has.
Mark mark_at(Value position, Value context);

// "games.csv, line 17"; "dump.bson, record 17". The caller frees it.
char *mark_describe(Mark mark, const char *file, FileFormat format);
