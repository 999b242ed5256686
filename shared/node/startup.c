#include "shared/node/startup.h"

#include <malloc.h>

const char *node_name(Node node) {
    switch (node) {
    case NODE_BROKER:
        return "broker";
    case NODE_WORKER:
        return "worker";
    default:
        return "reader";
    }
}

void startup_answer_options(Node node, const char *summary, int argc, char **argv) {
    if (argc < 2) {
        return;
    }
    if (strcmp(argv[1], "--version") == 0) {
        printf("chunkline-%s %s\n", node_name(node), CHUNKLINE_VERSION);
        exit(EXIT_COMPLETED);
    }
    if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0) {
        printf("Usage: chunkline-%s [--help | --version]\n\n%s\n", node_name(node), summary);
        settings_print_help(node);
        exit(EXIT_COMPLETED);
    }
    fprintf(stderr, "chunkline-%s takes no arguments; --help lists the variables that configure it\n",
            node_name(node));
    exit(EXIT_USAGE);
}

bool startup(Node node, Settings *settings, Error *error) {
    // Chunks are reused from the heap without page faults, while huge items go straight back to the system.
    // With glibc's sliding thresholds, each arena would keep the largest that it ever held.
    mallopt(M_MMAP_THRESHOLD, 6 << 20);
    mallopt(M_TRIM_THRESHOLD, 12 << 20);
    mallopt(M_ARENA_MAX, 2);

    bool good = settings_load(settings, node, error);
    log_configure(node_name(node), settings->json_logs, settings->log_level);
    settings_warn_of_unknown();
    return good;
}

ExitCode startup_failed(const Error *error) {
    bool usage = error->kind == ERROR_USAGE;
    LOG_ERROR_EVENT(usage ? "usage.error" : "node.failed", nullptr, nullptr, "%s", error->message);
    return usage ? EXIT_USAGE : EXIT_FAILED;
}
