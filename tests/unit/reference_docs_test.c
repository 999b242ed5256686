// The docs' tables of commands and of a job file's keys list what the code accepts, and nothing else.
#include "reader_node/command/command.h"
#include "reader_node/job/job.h"
#include "shared/step/keys.h"
#include "tests/support/files.h"
#include "tests/support/markdown.h"
#include "tests/support/testing.h"

// The words in backticks in the first column of the page's first table whose header starts so.
static void add_listed(GPtrArray *words, const char *path, const char *header) {
    g_autofree char *page = file_text(path);
    g_autofree char *pattern = g_strdup_printf("^\\| \\Q%s\\E \\|.*\\n((?:\\|.*\\n)+)", header);
    g_autofree char *table = first_capture(page, pattern);
    if (!table) {
        fail_msg("%s has no table that starts with \"%s\"", path, header);
        return;
    }
    g_auto(GStrv) rows = g_strsplit(table, "\n", 0);
    for (char **row = rows; *row && **row; row++) {
        g_autofree char *cell = g_strndup(*row + 1, strcspn(*row + 1, "|"));
        g_auto(GStrv) parts = g_strsplit(cell, "`", 0);
        for (unsigned index = 1; index < g_strv_length(parts); index += 2) {
            g_ptr_array_add(words, g_strdup(parts[index]));
        }
    }
}

static bool holds(GPtrArray *words, const char *word) {
    return g_ptr_array_find_with_equal_func(words, word, g_str_equal, nullptr);
}

// Names each difference, and returns how many there are.
static unsigned differences(GPtrArray *code, GPtrArray *docs, const char *path) {
    unsigned count = 0;
    for (unsigned index = 0; index < code->len; index++) {
        if (!holds(docs, code->pdata[index])) {
            print_error("%s lacks a row for `%s`\n", path, (char *)code->pdata[index]);
            count++;
        }
    }
    for (unsigned index = 0; index < docs->len; index++) {
        if (!holds(code, docs->pdata[index])) {
            print_error("%s has a row for `%s`, which the code has not\n", path, (char *)docs->pdata[index]);
            count++;
        }
    }
    return count;
}

static GPtrArray *words_new() {
    return g_ptr_array_new_with_free_func(g_free);
}

static void the_docs_list_each_command_with_its_operands(void **) {
    g_autoptr(GPtrArray) code = words_new();
    for (const Command *command = COMMANDS; command->name; command++) {
        g_ptr_array_add(code,
                        g_strchomp(g_strdup_printf("chunkline %s %s", command->name, command->operands)));
    }
    g_autoptr(GPtrArray) docs = words_new();
    add_listed(docs, "docs/configuration.md", "command");
    assert_int_equal(differences(code, docs, "docs/configuration.md"), 0);
}

// The job has UNKNOWABLE where a key or a word belongs, so its refusal lists those that the code knows there.
static void add_accepted(GPtrArray *words, const char *prefix, const char *text) {
    char *folder = scratch_new();
    g_autofree char *path = file_put(folder, "job.yaml", text);
    Error error = {};
    g_autoptr(Job) job = job_load(path, (const char *[]){nullptr}, (const char *[]){nullptr}, &error);
    scratch_remove(folder);
    assert_null(job);
    assert_contains(error.message, "expected one of: ");
    g_autofree char *list = first_capture(error.message, "expected one of: ([\\w, ]+)");
    g_auto(GStrv) known = g_strsplit(list, ", ", 0);
    for (char **word = known; *word; word++) {
        g_ptr_array_add(words, g_strconcat(prefix, *word, nullptr));
    }
}

static void drop(GPtrArray *words, const char *const *dropped) {
    for (unsigned index = 0; *dropped; dropped++) {
        assert_true(g_ptr_array_find_with_equal_func(words, *dropped, g_str_equal, &index));
        g_ptr_array_remove_index(words, index);
    }
}

#define STEP(keys) "{job: j, steps: [{name: s, " keys "}]}"
#define READ "read: {collection: a.b}"
#define WRITE "write: {collection: a.c}"

static void the_docs_list_the_keys_of_a_step(void **) {
    g_autoptr(GPtrArray) code = words_new();
    add_accepted(code, "", STEP(READ ", " WRITE ", UNKNOWABLE: 1"));
    add_accepted(code, "read.", STEP("read: {UNKNOWABLE: 1}, " WRITE));
    add_accepted(code, "write.", STEP(READ ", write: {UNKNOWABLE: 1}"));
    add_accepted(code, "throttle.", STEP(READ ", " WRITE ", throttle: {UNKNOWABLE: 1}"));
    // These have rows for their parts, or are described beside the table.
    drop(code, WORD_LIST("read", "write", "throttle", "task", "pause", "parallel", "write.key", "write.scope",
                         "write.allow_empty"));
    g_autoptr(GPtrArray) docs = words_new();
    add_listed(docs, "docs/job-file.md", "key of any step");
    add_listed(docs, "docs/job-file.md", "key of a chunk step");
    assert_int_equal(differences(code, docs, "docs/job-file.md"), 0);
}

static void the_docs_list_the_keys_of_a_file_source(void **) {
    g_autoptr(GPtrArray) code = words_new();
    add_accepted(code, "", STEP("read: {file: a.csv, UNKNOWABLE: 1}, " WRITE));
    g_autoptr(GPtrArray) docs = words_new();
    add_listed(docs, "docs/files.md", "key of `read`");
    add_listed(docs, "docs/csv.md", "key of `read`");
    assert_int_equal(differences(code, docs, "docs/files.md or docs/csv.md"), 0);
}

static void the_docs_list_the_other_keys_and_words(void **) {
    static const struct {
        const char *page;
        const char *header;
        const char *job;
    } TABLES[] = {
        {"docs/job-file.md", "key", "{job: j, UNKNOWABLE: 1}"},
        {"docs/job-file.md", "key of a parameter",
         "{job: j, params: {p: {UNKNOWABLE: 1}}, steps: [{name: s, pause: p}]}"},
        {"docs/job-file.md", "key of `partition`", STEP(READ ", " WRITE ", partition: {UNKNOWABLE: 1}")},
        {"docs/job-file.md", "mode", STEP(READ ", write: {collection: a.c, mode: UNKNOWABLE}")},
        {"docs/writing-files.md", "key", STEP(READ ", write: {file: a.jsonl, UNKNOWABLE: 1}")},
        {"docs/partitioning.md", "`handler`",
         STEP(READ ", " WRITE ", partition: {field: at, by: day, handler: UNKNOWABLE}")},
    };
    unsigned count = 0;
    for (size_t index = 0; index < G_N_ELEMENTS(TABLES); index++) {
        g_autoptr(GPtrArray) code = words_new();
        add_accepted(code, "", TABLES[index].job);
        g_autoptr(GPtrArray) docs = words_new();
        add_listed(docs, TABLES[index].page, TABLES[index].header);
        count += differences(code, docs, TABLES[index].page);
    }
    assert_int_equal(count, 0);
}

int main() {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_docs_list_each_command_with_its_operands),
        cmocka_unit_test(the_docs_list_the_keys_of_a_step),
        cmocka_unit_test(the_docs_list_the_keys_of_a_file_source),
        cmocka_unit_test(the_docs_list_the_other_keys_and_words),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
