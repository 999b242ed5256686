// What the driver and the server report, as an Error whose kind says what to do about it.
#pragma once

#include "shared/base/error.h"
#include "shared/value/value.h"

typedef enum {
    SERVER_UNAUTHORIZED = 13,
    SERVER_AUTHENTICATION_FAILED = 18,
    SERVER_NAMESPACE_NOT_FOUND = 26,
    SERVER_NAMESPACE_EXISTS = 48,
    SERVER_WRITE_CONFLICT = 112,
    SERVER_VALIDATION_FAILED = 121,
    SERVER_COLLECTION_UUID_MISMATCH = 361,
    SERVER_DUPLICATE_KEY = 11000,
    // Not the server's: no server could be chosen.
    SERVER_UNREACHABLE = -1,
} ServerCode;

// `reply` may be nullptr.
void failure_of_driver(Error *error, const bson_error_t *cause, const bson_t *reply);

// Whether a write's error says that one document is at fault, rather than the server, the user's rights or
// the job.
bool failure_is_of_document(const Error *error);

// From a document with `code` and `errmsg`, such as an entry of `writeErrors`.
void failure_of_server(Error *error, Value details);
