// Every job in the docs passes `chunkline check --offline`. A fragment is first wrapped into a whole job.
#include "tests/support/fixture.h"
#include "tests/support/markdown.h"

static bool has(const char *text, const char *pattern) {
    return g_regex_match_simple(pattern, text, G_REGEX_MULTILINE, 0);
}

static const char *indented(Fixture *fixture, const char *text) {
    g_autoptr(GString) lines = g_string_new(text);
    g_string_replace(lines, "\n", "\n  ", 0);
    return fixture_text(fixture, "  %s\n", lines->str);
}

// The distinct values of the pattern's first group.
static GHashTable *captures(const char *text, const char *pattern) {
    GHashTable *found = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_MULTILINE, 0, nullptr);
    g_autoptr(GMatchInfo) match = nullptr;
    for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, nullptr)) {
        g_hash_table_add(found, g_match_info_fetch(match, 1));
    }
    return found;
}

// Adds the levels that the text lacks: stages, a step's keys, steps, a job's keys.
static const char *whole_job(Fixture *fixture, const char *text) {
    if (has(text, "^- (\\$|lua|plugin)")) {
        text = fixture_text(fixture, "process:\n%s", indented(fixture, text));
    }
    if (!has(text, "^(- |steps:)")) {
        bool chunks = !has(text, "^(task|pause|parallel):");
        text = fixture_text(fixture, "%s%s%s%s", text, has(text, "^name:") ? "" : "name: example\n",
                            chunks && !has(text, "^read:") ? "read: {collection: example.source}\n" : "",
                            chunks && !has(text, "^write:") ? "write: {collection: example.target}\n" : "");
        text = fixture_text(fixture, "-\n%s", indented(fixture, text));
    }
    if (!has(text, "^steps:")) {
        text = fixture_text(fixture, "steps:\n%s", text);
    }
    if (!has(text, "^job:")) {
        g_autoptr(GHashTable) names = captures(text, "\\$\\{params\\.([\\w-]+)");
        g_autofree char **list = (char **)g_hash_table_get_keys_as_array(names, nullptr);
        g_autofree char *declared = g_strjoinv(": {}, ", list);
        text = fixture_text(fixture, "%sjob: example\n", text);
        if (*list && !has(text, "^params:")) {
            text = fixture_text(fixture, "%sparams: {%s: {}}\n", text, declared);
        }
    }
    return text;
}

// A value of its type for each parameter that has no default. Text may have to be a file's name.
static GPtrArray *settings_for(Fixture *fixture, const char *job) {
    GPtrArray *settings = g_ptr_array_new_null_terminated(0, nullptr, true);
    g_autofree char *section = first_capture(job, "^params:(.*\\n(?: .*\\n)*)");
    g_autoptr(GHashTable) declarations = captures(section ? section : "", "([\\w-]+: \\{[^{}]*\\})");
    g_autofree char **list = (char **)g_hash_table_get_keys_as_array(declarations, nullptr);
    for (char **declaration = list; *declaration; declaration++) {
        g_autofree char *name =
            g_strdelimit(g_ascii_strup(*declaration, (gssize)strcspn(*declaration, ":")), "-", '_');
        const char *date = g_str_equal(name, "TO") ? "2024-04-01" : "2024-03-01";
        const char *date_or_text = has(*declaration, "type: date") ? date : "example.csv";
        if (!has(*declaration, "default:")) {
            g_ptr_array_add(
                settings,
                (char *)fixture_text(fixture, "CHUNKLINE_PARAM_%s=%s", name,
                                     has(*declaration, "type: (int|decimal|bool)") ? "1" : date_or_text));
        }
    }
    g_autoptr(GHashTable) connections = captures(job, "connection: ([\\w-]+)");
    g_autofree char **names = (char **)g_hash_table_get_keys_as_array(connections, nullptr);
    for (char **connection = names; *connection; connection++) {
        g_autofree char *name = g_strdelimit(g_ascii_strup(*connection, -1), "-", '_');
        g_ptr_array_add(settings,
                        (char *)fixture_text(fixture, "CHUNKLINE_MONGO_URI_%s=%s", name, db_test_uri()));
    }
    return settings;
}

// A script that the job names is the `lua` block below it, or else one that does nothing.
static void save_scripts(Fixture *fixture, const char *job, const Block *below) {
    g_autoptr(GHashTable) paths = captures(job, "([\\w/-]+\\.lua)\\b");
    g_autofree char **list = (char **)g_hash_table_get_keys_as_array(paths, nullptr);
    for (char **path = list; *path; path++) {
        g_autofree char *folder = g_path_get_dirname(fixture_text(fixture, "%s/%s", fixture->folder, *path));
        assert_int_equal(g_mkdir_with_parents(folder, 0700), 0);
        const char *idle = strstr(job, fixture_text(fixture, "lua_file: %s", *path))
                               ? "function process(doc) return doc end"
                               : "function after_step() end";
        fixture_file(fixture, *path, "%s", below && g_str_equal(below->language, "lua") ? below->text : idle);
    }
}

static bool passes(Fixture *fixture, const char *path, const char *place) {
    g_autofree char *job = file_text(path);
    g_autoptr(GPtrArray) settings = settings_for(fixture, job);
    g_ptr_array_add(settings, (char *)"CHUNKLINE_LOG_FORMAT=text");
    Process *check = fixture_start(fixture, WORDS("chunkline", "check", path, "--offline"),
                                   (const char *const *)settings->pdata);
    bool passed = process_wait(check) == 0;
    if (!passed) {
        print_error("The example at %s is refused: %s%s\n", place, process_log(check), job);
    }
    return passed;
}

static void every_job_and_fragment_in_a_page_is_valid(Fixture *fixture) {
    g_autoptr(GPtrArray) pages = docs_ending_in(".md");
    unsigned checked = 0;
    unsigned passed = 0;
    for (unsigned page = 0; page < pages->len; page++) {
        g_autofree char *text = file_text(pages->pdata[page]);
        g_autoptr(GPtrArray) blocks = markdown_blocks(text);
        for (unsigned index = 0; index < blocks->len; index++) {
            const Block *block = blocks->pdata[index];
            // These keys begin the files of Kubernetes and Prometheus.
            if (!g_str_equal(block->language, "yaml") ||
                has(block->text, "^(apiVersion|scrape_configs|groups):")) {
                continue;
            }
            const char *job = whole_job(fixture, block->text);
            save_scripts(fixture, job, index + 1 < blocks->len ? blocks->pdata[index + 1] : nullptr);
            checked++;
            passed += passes(fixture, fixture_file(fixture, "job.yaml", "%s", job),
                             fixture_text(fixture, "%s:%u", (char *)pages->pdata[page], block->line));
        }
    }
    assert_true(checked > 0);
    assert_int_equal(passed, checked);
}

static void every_example_job_file_is_valid(Fixture *fixture) {
    g_autoptr(GPtrArray) files = docs_ending_in(".yaml");
    unsigned checked = 0;
    for (unsigned index = 0; index < files->len; index++) {
        const char *path = files->pdata[index];
        g_autofree char *text = file_text(path);
        if (has(text, "^steps:")) {
            assert_true(passes(fixture, path, path));
            checked++;
        }
    }
    assert_true(checked > 0);
}

int main() {
    const struct CMUnitTest tests[] = {END_TO_END(every_job_and_fragment_in_a_page_is_valid),
                                       END_TO_END(every_example_job_file_is_valid)};
    return RUN_END_TO_END(tests);
}
