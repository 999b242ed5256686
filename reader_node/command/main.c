#include "reader_node/command/command.h"
#include "shared/base/spelling.h"

static void print_usage(FILE *stream) {
    fputs("Usage:\n", stream);
    for (const Command *command = COMMANDS; command->name; command++) {
        fprintf(stream, "  chunkline %s %s\n      %s\n", command->name, command->operands, command->summary);
    }
    fputs("\nExit codes: 0 completed, 1 failed, 2 bad environment, job file or parameter, 3 stopped or "
          "paused,\n4 "
          "completed already, 5 running already.\n",
          stream);
}

static const Command *find_command(const char *name) {
    g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(0, nullptr, true);
    for (const Command *command = COMMANDS; command->name; command++) {
        if (strcmp(name, command->name) == 0) {
            return command;
        }
        g_ptr_array_add(names, (char *)command->name);
    }
    g_autofree char *hint = spelling_hint(name, (const char *const *)names->pdata);
    fprintf(stderr, "chunkline: unknown command `%s`; %s\n", name, hint);
    return nullptr;
}

// The length of the command's flag that takes a value and that the argument names, without its `=`; or 0.
static size_t valued_flag_length(const Command *command, const char *argument) {
    size_t length = strcspn(argument, "=");
    g_autofree char *flag = g_strdup_printf("%.*s=", (int)length, argument);
    return g_strv_contains(command->flags, flag) ? length : 0;
}

static ExitCode invoke(const Command *command, char **arguments) {
    Invocation invocation = {};
    g_autoptr(GPtrArray) operands = g_ptr_array_new();
    g_autoptr(GPtrArray) flags = g_ptr_array_new_with_free_func(g_free);
    bool understood = true;
    for (char **argument = arguments; *argument; argument++) {
        size_t valued = valued_flag_length(command, *argument);
        if (g_strv_contains(command->flags, *argument) || (valued > 0 && (*argument)[valued])) {
            g_ptr_array_add(flags, g_strdup(*argument));
        } else if (valued > 0 && argument[1]) {
            g_ptr_array_add(flags, g_strconcat(argument[0], "=", argument[1], nullptr));
            argument++;
        } else if (valued > 0) {
            fprintf(stderr, "chunkline: `%s` needs a value\n", *argument);
            understood = false;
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
