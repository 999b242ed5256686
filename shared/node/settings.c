#include "shared/node/settings.h"

#include "shared/base/spelling.h"

#include <math.h>
#include <sched.h>

constexpr size_t MEBIBYTE = 1 << 20;

static Settings loaded;

static const char *parse_repository(Settings *settings, const char *text) {
    settings->repository = text;
    bool valid = g_regex_match_simple("^(?!(?i:admin|local|config)$)[A-Za-z0-9_-]{1,63}\\z", text, 0, 0);
    return valid ? nullptr
                 : "a database's name of up to 63 letters, digits, _ and -, and not one of the server's own";
}

// The host may be empty.
static bool is_host_and_port(const char *text) {
    return g_regex_match_simple("^([A-Za-z0-9._-]*|\\*|\\[[0-9A-Fa-f:.]+\\]):[0-9]+\\z", text, 0, 0) &&
           g_ascii_string_to_unsigned(strrchr(text, ':') + 1, 10, 1, UINT16_MAX, nullptr, nullptr);
}

static const char *parse_metrics(Settings *settings, const char *text) {
    settings->metrics = text;
    return is_host_and_port(text) ? nullptr
                                  : "HOST:PORT, such as 127.0.0.1:9570, or *:9570 for every address";
}

static const char *parse_broker(Settings *settings, const char *text) {
    settings->broker = text;
    if (g_str_has_prefix(text, "ipc://")) {
        // An abstract socket (@) has no permissions to keep other users out.
        return g_regex_match_simple("^ipc://[^@*].{0,106}\\z", text, 0, 0)
                   ? nullptr
                   : "ipc:// and a file's path of up to 107 bytes";
    }
    bool valid = g_regex_match_simple("^tcp://[^:]", text, 0, 0) && is_host_and_port(text + strlen("tcp://"));
    return valid ? nullptr : "tcp://HOST:PORT or ipc://PATH";
}

static const char *parse_secret(Settings *settings, const char *text) {
    settings->secret = text;
    // The keys are derived from it without the space at its ends.
    g_autofree char *trimmed = g_strstrip(g_strdup(text));
    return strlen(trimmed) >= 16 ? nullptr : "at least 16 characters; `chunkline secret` prints a good one";
}

static const char *parse_job(Settings *settings, const char *text) {
    settings->job = text;
    return nullptr;
}

static const char *parse_plugins(Settings *settings, const char *text) {
    settings->plugins = text;
    return nullptr;
}

static const char *parse_threads(Settings *settings, const char *text) {
    guint64 threads = 0;
    bool valid = g_ascii_string_to_unsigned(text, 10, 1, 256, &threads, nullptr);
    settings->threads = (unsigned)threads;
    return valid ? nullptr : "a whole number from 1 to 256";
}

static const char *parse_lease(Settings *settings, const char *text) {
    char *end = nullptr;
    double seconds = g_ascii_strtod(text, &end);
    if (*end || !(seconds >= 1 && seconds <= 3600)) {
        return "a number of seconds from 1 to 3600";
    }
    settings->lease_ms = llround(seconds * 1000);
    return nullptr;
}

static const char *parse_memory(Settings *settings, const char *text) {
    guint64 mebibytes = 0;
    bool valid = g_ascii_string_to_unsigned(text, 10, 32, 65536, &mebibytes, nullptr);
    settings->memory_bytes = mebibytes * MEBIBYTE;
    return valid ? nullptr : "a whole number of MiB from 32 to 65536";
}

static const char *parse_log_format(Settings *settings, const char *text) {
    if (g_ascii_strcasecmp(text, "json") != 0 && g_ascii_strcasecmp(text, "text") != 0) {
        return "text or json";
    }
    settings->json_logs = g_ascii_strcasecmp(text, "json") == 0;
    return nullptr;
}

static const char *parse_log_level(Settings *settings, const char *text) {
    const char *name = g_ascii_strcasecmp(text, "warning") == 0 ? "warn" : text;
    for (LogLevel level = LOG_LEVEL_DEBUG; level <= LOG_LEVEL_ERROR; level++) {
        if (g_ascii_strcasecmp(name, LOG_LEVEL_NAMES[level]) == 0) {
            settings->log_level = level;
            return nullptr;
        }
    }
    return "debug, info, warn or error";
}

const Variable VARIABLES[] = {
    {"CHUNKLINE_MONGO_URI", "mongodb://127.0.0.1:27017",
     "The default connection; it also holds the job repository.", NODE_READER | NODE_WORKER, nullptr},
    {"CHUNKLINE_MONGO_URI_<NAME>", "none", "The connection that a job calls `connection: name`.",
     NODE_READER | NODE_WORKER, nullptr},
    {"CHUNKLINE_REPOSITORY", "chunkline", "The database of the job repository.", NODE_READER,
     parse_repository},
    {"CHUNKLINE_BROKER", "a socket that only this user can open",
     "The broker's endpoint: `tcp://HOST:PORT` or `ipc://PATH`.", ALL_NODES, parse_broker},
    {"CHUNKLINE_SECRET", "none", "The key that all nodes share. Every `tcp://` endpoint needs it.", ALL_NODES,
     parse_secret},
    {"CHUNKLINE_JOB", "none", "The job file.", NODE_READER, parse_job},
    {"CHUNKLINE_PARAM_<NAME>", "none", "The job's parameter `name`.", NODE_READER, nullptr},
    {"CHUNKLINE_THREADS", "the CPUs available", "The chunks that one worker handles at once.",
     NODE_WORKER | NODE_READER, parse_threads},
    {"CHUNKLINE_MEMORY_MB", "128", "The memory that a node plans for, in MiB.", NODE_WORKER | NODE_READER,
     parse_memory},
    {"CHUNKLINE_PLUGINS", "none", "The folder in which `plugin: NAME` finds `NAME.so`.",
     NODE_WORKER | NODE_READER, parse_plugins},
    {"CHUNKLINE_LEASE_SECONDS", "10", "The silence after which a worker or a reader counts as dead.",
     ALL_NODES, parse_lease},
    {"CHUNKLINE_LOG_FORMAT", "text on a terminal, else json", "`text` or `json`.", ALL_NODES,
     parse_log_format},
    {"CHUNKLINE_LOG_LEVEL", "info", "`debug`, `info`, `warn` or `error`.", ALL_NODES, parse_log_level},
    {"CHUNKLINE_METRICS", "off",
     "The `HOST:PORT` at which a node serves Prometheus metrics and health checks.", ALL_NODES,
     parse_metrics},
    {},
};

bool settings_load(Settings *settings, Node node, Error *error) {
    *settings = (Settings){.repository = "chunkline",
                           .lease_ms = 10'000,
                           .memory_bytes = 128 * MEBIBYTE,
                           .json_logs = !isatty(STDERR_FILENO),
                           .log_level = LOG_LEVEL_INFO};
    bool good = true;
    for (const Variable *variable = VARIABLES; variable->name; variable++) {
        const char *text = g_getenv(variable->name);
        bool applies = text && *text && variable->parse && (variable->nodes & node);
        const char *expected = applies ? variable->parse(settings, text) : nullptr;
        if (expected) {
            // The value stays out of the message: it may be a secret that was put in the wrong place.
            good = FAIL(error, ERROR_USAGE, "%s has a bad value; expected %s", variable->name, expected);
        }
    }
    loaded = *settings;
    if (good && settings->broker && g_str_has_prefix(settings->broker, "tcp://") && !settings->secret) {
        return FAIL(
            error, ERROR_USAGE,
            "CHUNKLINE_SECRET is not set, and a tcp:// endpoint needs it; give every node the same value "
            "from `chunkline secret`");
    }
    return good;
}

const Settings *settings_of_process() {
    return &loaded;
}

static bool is_known(const char *name) {
    for (const Variable *variable = VARIABLES; variable->name; variable++) {
        size_t fixed = strcspn(variable->name, "<");
        if (strncmp(name, variable->name, fixed) == 0 && (name[fixed] != 0) == (variable->name[fixed] != 0)) {
            return true;
        }
    }
    return false;
}

bool settings_is_unknown(const char *name) {
    return g_str_has_prefix(name, "CHUNKLINE_") && !is_known(name);
}

void settings_warn_of_unknown() {
    const char *known[G_N_ELEMENTS(VARIABLES)];
    for (size_t index = 0; index < G_N_ELEMENTS(VARIABLES); index++) {
        known[index] = VARIABLES[index].name;
    }
    g_auto(GStrv) names = g_listenv();
    for (char **name = names; *name; name++) {
        if (settings_is_unknown(*name)) {
            LOG_WARNING_EVENT("setting.unknown", nullptr, nullptr,
                              "%s is ignored; the nearest known variable is %s", *name,
                              spelling_nearest(*name, known));
        }
    }
}

void settings_print_help(Node node) {
    puts("\nEnvironment:");
    for (const Variable *variable = VARIABLES; variable->name; variable++) {
        if (variable->nodes & node) {
            printf("  %s (default: %s)\n      %s\n", variable->name, variable->default_text,
                   variable->meaning);
        }
    }
}

unsigned available_cpus() {
    cpu_set_t allowed;
    double cpus = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
    g_autofree char *limit = nullptr;
    if (g_file_get_contents("/sys/fs/cgroup/cpu.max", &limit, nullptr, nullptr) && g_ascii_isdigit(*limit)) {
        char *period = nullptr;
        double quota = g_ascii_strtod(limit, &period);
        cpus = fmin(cpus, ceil(quota / g_ascii_strtod(period, nullptr)));
    }
    return (unsigned)fmin(cpus, 256);
}
