// The one way to report a failure: return false or nullptr, and fill in the caller's Error.
#pragma once

typedef enum {
    ERROR_NONE,
    ERROR_USAGE,      // a bad variable, job file or parameter
    ERROR_PERMANENT,  // trying again would give the same result
    ERROR_ITEM,       // permanent, and the fault of one item alone
    ERROR_TRANSIENT,  // may pass; a write may or may not have happened
    ERROR_CONFLICT,   // another transaction is in the way
    ERROR_SUPERSEDED, // the work now belongs to someone else
} ErrorKind;

typedef struct {
    ErrorKind kind;
    int server_code; // MongoDB's, or 0
    const void *at;  // the offending bytes of a definition, from which the job file finds the line
    char message[1024];
} Error;

[[gnu::format(printf, 4, 5)]] void error_set(Error *error, ErrorKind kind, const void *at, const char *format,
                                             ...);

// Puts the place or the activity in front of the cause.
[[gnu::format(printf, 2, 3)]] void error_prefix(Error *error, const char *format, ...);

// These are false, so that `return FAIL(...)` reports and leaves. As macros, the analyzers see that too.
#define FAIL(error, kind, ...) (error_set(error, kind, nullptr, __VA_ARGS__), false)
#define FAIL_AT(error, at, ...) (error_set(error, ERROR_USAGE, at, __VA_ARGS__), false)
#define FAIL_WITHIN(error, ...) (error_prefix(error, __VA_ARGS__), false)
