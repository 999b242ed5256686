// One event a line on standard error, as JSON or as text. Any thread may log.
#pragma once

#include "shared/value/value.h"

typedef enum {
    LOG_LEVEL_DEBUG,
    LOG_LEVEL_INFO,
    LOG_LEVEL_WARN,
    LOG_LEVEL_ERROR,
} LogLevel;

extern const char *const LOG_LEVEL_NAMES[];

// What an event is about. Parts that are left out do not apply.
typedef struct {
    const char *job;
    const char *instance;
    const char *step;
    const char *partition;
    int64_t chunk;
} LogScope;

void log_configure(const char *node, bool json, LogLevel least);

// `scope` and `fields` may be nullptr; `fields` is consumed. The message must make sense alone, because
// the text format leaves the fields out.
[[gnu::format(printf, 5, 6)]] void log_event(LogLevel level, const char *event, const LogScope *scope,
                                             bson_t *fields, const char *format, ...);

#define LOG_DEBUG_EVENT(...) log_event(LOG_LEVEL_DEBUG, __VA_ARGS__)
#define LOG_EVENT(...) log_event(LOG_LEVEL_INFO, __VA_ARGS__)
#define LOG_WARNING_EVENT(...) log_event(LOG_LEVEL_WARN, __VA_ARGS__)
#define LOG_ERROR_EVENT(...) log_event(LOG_LEVEL_ERROR, __VA_ARGS__)

// An observer hears every event, whatever its level, on the thread that logs it.
typedef void (*LogObserver)(LogLevel level, const char *event, const LogScope *scope, Value fields);

// Before other threads start.
void log_add_observer(LogObserver observer);
bool log_is_observed();

// For an event that is not logged this time. The arguments are as log_event's, but nothing is consumed.
void log_tell_observers(LogLevel level, const char *event, const LogScope *scope, const bson_t *fields);

// Whether a person is watching, so that progress is better shown as a bar.
bool log_is_interactive();

// For events that come once a partition, which would bury the bar.
static inline LogLevel log_level_of_detail() {
    return log_is_interactive() ? LOG_LEVEL_DEBUG : LOG_LEVEL_INFO;
}

// Draws a line that the next one, or the next event, replaces.
void log_status_line(const char *line);

// For what a user's script prints: `info`, or `warn` on a node that leaves that out, as those of `chunkline
// run` do.
LogLevel log_level_of_print();
