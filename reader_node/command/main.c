#include "reader_node/command/command.h"
#include "reader_node/replay/replay.h"
#include "shared/base/spelling.h"
#include "shared/node/stop.h"
#include "shared/wire/security.h"

typedef struct {
    const char *name;
    const char *operands;
    const char *flags[3]; // ends with nullptr
    const char *summary;
    unsigned least;
    unsigned most;
    ExitCode (*run)(const Invocation *invocation);
    bool standalone; // it must work even while the environment is wrong
} Command;

static ExitCode command_secret([[maybe_unused]] const Invocation *invocation) {
    g_autofree char *secret = security_new_secret();
    puts(secret);
    return EXIT_COMPLETED;
}

static ExitCode command_replay(const Invocation *invocation) {
    stop_on_signals();
    return replay_run(&invocation->settings, invocation->operands[0], invocation->operands[1]);
}

static const Command COMMANDS[] = {
    {"run",
     "JOB.yaml [NAME=VALUE...] [--again]",
     {"--again"},
     "Run or resume a job; with no CHUNKLINE_BROKER, on a broker and workers of its own.\n      --again "
     "starts a fresh instance.",
     1,
     UINT_MAX,
     command_run,
     false},
    {"check",
     "JOB.yaml [NAME=VALUE...] [--offline] [--graph]",
     {"--offline", "--graph"},
     "Validate a job and print its plan; writes nothing.\n      --offline leaves out the checks that need "
     "the database.\n      --graph prints the flow as a Mermaid diagram instead.",
     1,
     UINT_MAX,
     command_check,
     false},
    {"status",
     "[INSTANCE] [--json]",
     {"--json"},
     "Show what runs and what ran. INSTANCE is an id, or a job's name for its newest.",
     0,
     1,
     command_status,
     false},
    {"stop",
     "INSTANCE",
     {},
     "Ask its reader to finish the work in hand and exit with 3; does not wait.",
     1,
     1,
     command_stop,
     false},
    {"approve",
     "INSTANCE",
     {},
     "Let it pass the step at which it has paused, when it is run again.",
     1,
     1,
     command_approve,
     false},
    {"abandon",
     "INSTANCE",
     {},
     "Give up an unfinished instance, and clear away what it has staged.",
     1,
     1,
     command_abandon,
     false},
    {"rejects", "INSTANCE", {}, "List the skipped items, one JSON line each.", 1, 1, command_rejects, false},
    {"replay",
     "INSTANCE [JOB.yaml]",
     {},
     "Process the skipped items again, with a corrected job if one is given.\n      Exits with 1 if some are "
     "left, and with 4 if there were none.",
     1,
     2,
     command_replay,
     false},
    {"secret", "", {}, "Print a new value for CHUNKLINE_SECRET.", 0, 0, command_secret, true},
};

static void print_usage(FILE *stream) {
    fputs("Usage:\n", stream);
    for (size_t index = 0; index < G_N_ELEMENTS(COMMANDS); index++) {
        fprintf(stream, "  chunkline %s %s\n      %s\n", COMMANDS[index].name, COMMANDS[index].operands,
                COMMANDS[index].summary);
    }
    fputs("\nExit codes: 0 completed, 1 failed, 2 bad environment, job file or parameter, 3 stopped or "
          "paused,\n4 "
          "completed already, 5 running already.\n",
          stream);
}

static const Command *find_command(const char *name) {
    const char *names[G_N_ELEMENTS(COMMANDS) + 1] = {};
    for (size_t index = 0; index < G_N_ELEMENTS(COMMANDS); index++) {
        names[index] = COMMANDS[index].name;
        if (strcmp(name, names[index]) == 0) {
            return &COMMANDS[index];
        }
    }
    g_autofree char *hint = spelling_hint(name, names);
    fprintf(stderr, "chunkline: unknown command `%s`; %s\n", name, hint);
    return nullptr;
}

static ExitCode invoke(const Command *command, char **arguments) {
    Invocation invocation = {};
    g_autoptr(GPtrArray) operands = g_ptr_array_new();
    g_autoptr(GPtrArray) flags = g_ptr_array_new();
    bool understood = true;
    for (char **argument = arguments; *argument; argument++) {
        if (g_strv_contains(command->flags, *argument)) {
            g_ptr_array_add(flags, *argument);
        } else if (g_str_has_prefix(*argument, "--")) {
            fprintf(stderr, "chunkline: unknown option `%s`\n", *argument);
            understood = false;
        } else {
            g_ptr_array_add(operands, *argument);
        }
    }
    if (!understood || operands->len < command->least || operands->len > command->most) {
        fprintf(stderr, "Usage: chunkline %s %s\n", command->name, command->operands);
        return EXIT_USAGE;
    }
    g_ptr_array_add(operands, nullptr);
    invocation.operands = (const char *const *)operands->pdata;
    g_ptr_array_add(flags, nullptr);
    invocation.flags = (const char *const *)flags->pdata;
    Error error = {};
    return command->standalone || launcher_configure(&invocation.settings, &error) ? command->run(&invocation)
                                                                                   : startup_failed(&error);
}

int main(int argc, char **argv) {
    if (argc < 2) {
        print_usage(stderr);
        return EXIT_USAGE;
    }
    const char *const *arguments = (const char *const *)argv + 1;
    if (g_strv_contains(arguments, "--help") || g_strv_contains(arguments, "-h") ||
        strcmp(argv[1], "help") == 0) {
        print_usage(stdout);
        settings_print_help(NODE_READER);
        return EXIT_COMPLETED;
    }
    if (strcmp(argv[1], "--version") == 0) {
        puts("chunkline " CHUNKLINE_VERSION);
        return EXIT_COMPLETED;
    }
    const Command *command = find_command(argv[1]);
    ExitCode code = command ? invoke(command, argv + 2) : EXIT_USAGE;
    if (fflush(stdout) != 0) {
        perror("chunkline: cannot write the output");
        return EXIT_FAILED;
    }
    return (int)code;
}
