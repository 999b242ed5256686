// Prints a man page or the bash completion from its template, with the programs' own tables filled in.
#include "reader_node/command/command.h"

typedef void Part(GString *out);

static char *replaced(const char *text, const char *pattern, const char *replacement) {
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE, 0, nullptr);
    return g_regex_replace(regex, text, -1, 0, replacement, 0, nullptr);
}

// The tables' texts have `code` in backticks, and lines that are indented for --help.
static char *roff(const char *text) {
    g_autoptr(GString) escaped = g_string_new(text);
    g_string_replace(escaped, "\\", "\\e", 0);
    g_string_replace(escaped, "-", "\\-", 0);
    g_autofree char *unindented = replaced(escaped->str, "\\n +", "\n");
    g_autofree char *no_requests = replaced(unindented, "^[.']", "\\\\&\\0");
    return replaced(no_requests, "`([^`]*)`", "\\\\fB\\1\\\\fR");
}

static void commands(GString *out) {
    for (const Command *command = COMMANDS; command->name; command++) {
        g_autofree char *operands = roff(command->operands);
        g_autofree char *summary = roff(command->summary);
        g_string_append_printf(out, ".TP\n\\fBchunkline %s\\fR %s\n%s\n", command->name, operands, summary);
    }
}

static void variables(GString *out, Node node) {
    for (const Variable *variable = VARIABLES; variable->name; variable++) {
        if (variable->nodes & node) {
            g_autofree char *meaning = roff(variable->meaning);
            g_autofree char *fallback = roff(variable->default_text);
            g_string_append_printf(out, ".TP\n.B %s\n%s\nDefault: %s.\n", variable->name, meaning, fallback);
        }
    }
}

static void broker_variables(GString *out) {
    variables(out, NODE_BROKER);
}

static void worker_variables(GString *out) {
    variables(out, NODE_WORKER);
}

static void reader_variables(GString *out) {
    variables(out, NODE_READER);
}

static void bash_usages(GString *out) {
    for (const Command *command = COMMANDS; command->name; command++) {
        g_autofree char *operands = g_shell_quote(command->operands);
        g_string_append_printf(out, "        [%s]=%s\n", command->name, operands);
    }
}

static const struct {
    const char *line;
    Part *write;
} PARTS[] = {{"@COMMANDS@\n", commands},
             {"@BROKER_VARIABLES@\n", broker_variables},
             {"@WORKER_VARIABLES@\n", worker_variables},
             {"@READER_VARIABLES@\n", reader_variables},
             {"        @USAGES@\n", bash_usages}};

int main(int argc, char **argv) {
    g_autofree char *template = nullptr;
    if (argc != 2 || !g_file_get_contents(argv[1], &template, nullptr, nullptr)) {
        fputs("usage: render TEMPLATE, which is a readable file\n", stderr);
        return EXIT_USAGE;
    }
    g_autoptr(GString) page = g_string_new(template);
    g_string_replace(page, "@VERSION@", CHUNKLINE_VERSION, 0);
    for (size_t index = 0; index < G_N_ELEMENTS(PARTS); index++) {
        g_autoptr(GString) part = g_string_new("");
        PARTS[index].write(part);
        g_string_replace(page, PARTS[index].line, part->str, 0);
    }
    return fputs(page->str, stdout) >= 0 && fflush(stdout) == 0 ? EXIT_COMPLETED : EXIT_FAILED;
}
