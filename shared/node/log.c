#include "shared/node/log.h"

#include <sys/ioctl.h>

const char *const LOG_LEVEL_NAMES[] = {"debug", "info", "warn", "error", nullptr};

static const char ERASE_LINE[] = "\r\033[K";

static struct {
    const char *node;
    bool json;
    bool on_terminal; // where the reader may have left a progress bar
    LogLevel least;
    GSList *observers;
} logger = {.node = "", .least = LOG_LEVEL_INFO};

void log_configure(const char *node, bool json, LogLevel least) {
    logger.node = node;
    logger.json = json;
    logger.least = least;
    logger.on_terminal = !json && isatty(STDERR_FILENO) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

static void append_json_text(GString *line, const char *name, const char *text) {
    if (text) {
        g_autofree char *valid = g_utf8_make_valid(text, -1);
        char *escaped = bson_utf8_escape_for_json(valid, -1);
        g_string_append_printf(line, ",\"%s\":\"%s\"", name, escaped);
        bson_free(escaped);
    }
}

// libbson would write 0.087 as 0.086999999999999994005.
static char *field_json(Value value) {
    if (value.type != BSON_TYPE_DOUBLE) {
        return value_json(value);
    }
    uint64_t bits = read_uint64(value.data);
    double number;
    memcpy(&number, &bits, sizeof number);
    return g_strdup_printf("%.3f", number);
}

static void format_json(GString *line, LogLevel level, const char *event, const LogScope *scope,
                        const bson_t *fields, const char *message) {
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *time = g_date_time_format(now, "%FT%T.%f");
    g_string_append_printf(line, "{\"time\":\"%.23sZ\"", time);
    append_json_text(line, "level", LOG_LEVEL_NAMES[level]);
    append_json_text(line, "node", logger.node);
    append_json_text(line, "event", event);
    append_json_text(line, "job", scope->job);
    append_json_text(line, "instance", scope->instance);
    append_json_text(line, "step", scope->step);
    append_json_text(line, "partition", scope->partition);
    if (scope->chunk) {
        g_string_append_printf(line, ",\"chunk\":%" PRId64, scope->chunk);
    }
    FOR_EACH_FIELD (field, fields ? value_of_bson(fields) : (Value){}) {
        g_autofree char *json = field_json(field.value);
        g_string_append_printf(line, ",\"%s\":%s", field.name, json);
    }
    append_json_text(line, "message", message);
    g_string_append_c(line, '}');
}

static void format_text(GString *line, LogLevel level, const char *event, const LogScope *scope,
                        const char *message) {
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_autofree char *time = g_date_time_format(now, "%T");
    g_string_append_printf(line, "%s %-5s %-6s %-18s ", time, LOG_LEVEL_NAMES[level], logger.node, event);
    // A file's errors start with its name.
    const char *partition =
        scope->partition && !g_str_has_prefix(message, scope->partition) ? scope->partition : nullptr;
    if (scope->step) {
        g_string_append_printf(line, "%s%s%s: ", scope->step, partition ? "/" : "",
                               partition ? partition : "");
    }
    g_string_append(line, message);
    // Users' text must neither start a line of its own nor steer the terminal.
    for (gsize index = 0; index < line->len; index++) {
        bool is_c1 = (uint8_t)line->str[index] == 0xC2 && ((uint8_t)line->str[index + 1] & 0xE0) == 0x80;
        if (is_c1) {
            line->str[index++] = ' ';
        }
        if (is_c1 || g_ascii_iscntrl(line->str[index])) {
            line->str[index] = ' ';
        }
    }
}

void log_add_observer(LogObserver observer) {
    logger.observers = g_slist_append(logger.observers, g_memdup2(&observer, sizeof observer));
}

bool log_is_observed() {
    return logger.observers;
}

void log_tell_observers(LogLevel level, const char *event, const LogScope *scope, const bson_t *fields) {
    for (const GSList *entry = logger.observers; entry; entry = entry->next) {
        LogObserver observer = *(LogObserver *)entry->data;
        observer(level, event, scope ? scope : &(LogScope){}, fields ? value_of_bson(fields) : (Value){});
    }
}

void log_event(LogLevel level, const char *event, const LogScope *scope, bson_t *fields, const char *format,
               ...) {
    g_autoptr(bson_t) owned_fields = fields;
    log_tell_observers(level, event, scope, fields);
    if (level < logger.least) {
        return;
    }
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments); // NOLINT(clang-analyzer-security.VAList): it does not know the va_start of C23.
    LogScope about = scope ? *scope : (LogScope){};
    g_autoptr(GString) line = g_string_new(nullptr);
    if (logger.json) {
        format_json(line, level, event, &about, owned_fields, message);
    } else {
        format_text(line, level, event, &about, message);
    }
    // One write, so that the lines of processes that share the descriptor do not mix.
    g_string_prepend(line, logger.on_terminal ? ERASE_LINE : "");
    fputs(g_string_append_c(line, '\n')->str, stderr);
}

bool log_is_interactive() {
    return logger.on_terminal && logger.least <= LOG_LEVEL_INFO;
}

void log_status_line(const char *line) {
    struct winsize window = {};
    ioctl(STDERR_FILENO, TIOCGWINSZ, &window);
    // A line that wraps cannot be erased.
    fprintf(stderr, "%s%.*s", ERASE_LINE, window.ws_col ? window.ws_col - 1 : 79, line);
}

LogLevel log_level_of_print() {
    return logger.least == LOG_LEVEL_WARN ? LOG_LEVEL_WARN : LOG_LEVEL_INFO;
}
