// Follows the tutorial and the README as a reader would, in one shell. A `yaml` block is saved under its
// job's name, an `sh` block is run, and a `text` block lists lines that the block before it must have
// printed.
#include "tests/support/fixture.h"
#include "tests/support/markdown.h"

// The page, aimed at the test's own server and database.
static GPtrArray *blocks_of(Fixture *fixture, const char *path, const char *database) {
    g_autofree char *page = file_text(path);
    g_autoptr(GRegex) names =
        g_regex_new(fixture_text(fixture, "(?<=collection: |database: )%s\\b", database), 0, 0, nullptr);
    g_autofree char *renamed = g_regex_replace_literal(names, page, -1, 0, fixture->db_name, 0, nullptr);
    g_autoptr(GRegex) uris = g_regex_new("mongodb(\\+srv)?://\\S+", 0, 0, nullptr);
    g_autofree char *aimed = g_regex_replace_literal(uris, renamed, -1, 0, "$TEST_MONGO_URI", 0, nullptr);
    return markdown_blocks(aimed);
}

// Blocks that build or install are left to tests/install and to the build of this test.
static bool is_run(const Block *block) {
    return g_str_equal(block->language, "sh") &&
           !g_regex_match_simple("^(sudo |make\\b|git )", block->text, G_REGEX_MULTILINE, 0);
}

static const char *script_of(Fixture *fixture, const GPtrArray *blocks) {
    g_autofree char *build = built_path("");
    g_autoptr(GString) script = g_string_new("");
    g_string_printf(script, "cd \"$TMPDIR\"; ln -s '%s' build; PATH=$PWD/build/bin:$PATH\n", build);
    for (unsigned index = 0; index < blocks->len; index++) {
        const Block *block = blocks->pdata[index];
        g_autofree char *job = first_capture(block->text, "^job: (\\S+)");
        if (job) {
            g_string_append_printf(script, "cat >%s.yaml <<'END_OF_JOB'\n%sEND_OF_JOB\n", job, block->text);
        } else if (is_run(block)) {
            g_string_append_printf(script, "echo '== block %u'\n%s", index, block->text);
        }
    }
    return fixture_text(fixture, "exec 1>&2\n%s", script->str);
}

// Each expected line matches a printed one, in order. `...` stands for any text.
static void assert_printed(const char *printed, const char *expected) {
    g_auto(GStrv) lines = g_strsplit(printed, "\n", 0);
    g_auto(GStrv) patterns = g_strsplit(expected, "\n", 0);
    char **line = lines;
    for (char **pattern = patterns; pattern[0] && pattern[1]; pattern++) {
        g_autoptr(GString) glob = g_string_new(*pattern);
        g_string_replace(glob, "...", "*", 0);
        while (*line && !g_pattern_match_simple(glob->str, *line)) {
            line++;
        }
        if (!*line) {
            fail_msg("the page shows\n%s\nbut the commands printed\n%s", *pattern, printed);
            return;
        }
        line++;
    }
}

// Returns how many outputs it has compared.
static unsigned follow(Fixture *fixture, const char *path, const char *database) {
    g_autoptr(GPtrArray) blocks = blocks_of(fixture, path, database);
    Process *shell =
        fixture_start(fixture, WORDS("bash", "-eo", "pipefail", "-c", script_of(fixture, blocks)), WORDS());
    assert_int_equal(process_wait_within(shell, 3 * PATIENCE_SECONDS), 0);
    unsigned compared = 0;
    for (unsigned index = 1; index < blocks->len; index++) {
        const Block *block = blocks->pdata[index];
        if (g_str_equal(block->language, "text") && is_run(blocks->pdata[index - 1])) {
            g_autofree char *printed =
                first_capture(process_log(shell),
                              fixture_text(fixture, "(?s)== block %u\\n(.*?)(== block|\\z)", index - 1));
            assert_printed(printed, block->text);
            compared++;
        }
    }
    return compared;
}

static void the_tutorial_gives_what_it_shows(Fixture *fixture) {
    assert_true(follow(fixture, "docs/tutorial.md", "tutorial") > 0);
    assert_int_equal(db_count(fixture->db, "payments", "{}"), 10'000);
}

static void the_readmes_job_runs(Fixture *fixture) {
    ledger_generate(fixture->db, "ledger", (LedgerShape){.entries = 500});
    follow(fixture, "README.md", "bank");
    assert_true(db_count(fixture->db, "archive", "{'archived': true}") > 0);
}

int main() {
    const struct CMUnitTest tests[] = {END_TO_END(the_tutorial_gives_what_it_shows),
                                       END_TO_END(the_readmes_job_runs)};
    return RUN_END_TO_END(tests);
}
