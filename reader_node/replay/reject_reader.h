// Reads a step's rejects in the order of their `_id`s, and joins their parts. It asks for one page at a time
// and keeps no cursor, so its caller may take any time over an item.
#pragma once

#include "reader_node/repository/step_record.h"

// Start with reject_reader_open.
typedef struct {
    Collection rejects;
    bson_t *filter;
    bson_t *page;
    Field place;  // in the page
    bson_t *head; // the first part of the reject in hand, without its data
    GByteArray *item;
} RejectReader;

// Valid until the next one is read.
typedef struct {
    Value id; // of its first part; missing at the end
    const char *phase;
    const char *error;
    Value partition; // the context, or missing
    Value item;
} StoredReject;

bool reject_reader_open(RejectReader *reader, const Execution *execution, const bson_t *step_record,
                        Error *error);
void reject_reader_release(RejectReader *reader);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(RejectReader, reject_reader_release)

bool reject_reader_next(RejectReader *reader, StoredReject *reject, Error *error);
