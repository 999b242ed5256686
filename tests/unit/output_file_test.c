#include "reader_node/output/output_file.h"
#include "tests/support/files.h"
#include "tests/support/testing.h"

#include <limits.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static const char TAG[] = "instance/step";

static int enter_scratch(void **state) {
    *state = scratch_new();
    umask(022);
    return chdir(*state);
}

static int leave_scratch(void **state) {
    int left = chdir("/");
    scratch_remove(*state);
    return left;
}

static void put(const char *name, const char *text) {
    g_free(file_put(".", name, text));
}

static void assert_text(const char *path, const char *expected) {
    g_autofree char *text = file_text(path);
    assert_string_equal(text, expected);
}

static void assert_entries(const char *folder, int expected) {
    g_autoptr(GDir) entries = g_dir_open(folder, 0, nullptr);
    int count = 0;
    while (g_dir_read_name(entries)) {
        count++;
    }
    assert_int_equal(count, expected);
}

static struct stat status_of(const char *path) {
    struct stat status = {};
    assert_int_equal(lstat(path, &status), 0);
    return status;
}

static bool append(OutputFile *file, const char *text, Error *error) {
    g_autoptr(GBytes) piece = g_bytes_new(text, strlen(text));
    return output_file_append(file, piece, error);
}

static OutputFile *open_and_add(const char *path, int64_t kept, const char *text) {
    Error error = {};
    OutputFile *file = output_file_open(path, TAG, kept, &error);
    assert_string_equal(error.message, "");
    assert_true(append(file, text, &error) && output_file_sync(file, &error));
    return file;
}

static void publish(OutputFile *file) {
    Error error = {};
    output_file_publish(file, &error);
    assert_string_equal(error.message, "");
    output_file_destroy(file);
}

static void a_file_grows_hidden_and_appears_whole(void **) {
    assert_true(output_file_check("new/deep/a.csv", &(Error){}));
    assert_int_equal(output_file_kept("new/deep/a.csv", TAG), -1);
    assert_entries(".", 0);
    OutputFile *file = open_and_add("new/deep/a.csv", 0, "abc");
    g_autofree char *temporary = output_file_temporary_path("new/deep/a.csv", TAG);
    assert_true(g_str_has_prefix(temporary, "new/deep/.a.csv."));
    assert_text(temporary, "abc");
    assert_entries("new/deep", 1);
    assert_int_equal(output_file_kept("new/deep/a.csv", TAG), 3);
    assert_int_equal(output_file_kept("new/deep/a.csv", "another"), -1);
    publish(file);
    assert_text("new/deep/a.csv", "abc");
    assert_int_equal(status_of("new/deep/a.csv").st_mode & ACCESSPERMS, 0644);
    assert_entries("new/deep", 1);
}

static void the_longest_names_work_and_stay_apart(void **) {
    g_autofree char *first = g_strnfill(NAME_MAX, '\xFF');
    g_autofree char *second = g_strnfill(NAME_MAX - 1, '\xFF');
    OutputFile *file = open_and_add(first, 0, "1");
    publish(open_and_add(second, 0, "2"));
    publish(file);
    assert_text(first, "1");
    assert_text(second, "2");
}

static void a_resume_drops_what_followed_the_checkpoint(void **) {
    output_file_destroy(open_and_add("a", 0, "abcdef"));
    Error error = {};
    assert_null(output_file_open("a", TAG, 7, &error));
    assert_int_equal(error.kind, ERROR_PERMANENT);
    assert_contains(error.message, "no longer has the 7 bytes");
    OutputFile *file = open_and_add("a", 2, "X");
    assert_int_equal(output_file_size(file), 3);
    assert_int_equal(output_file_kept("a", TAG), 3);
    publish(file);
    assert_text("a", "abX");
}

static void a_frozen_reader_can_neither_change_nor_publish_the_file(void **) {
    for (int64_t kept = 0; kept <= 2; kept += 2) {
        g_autoptr(OutputFile) frozen = open_and_add("a", 0, "abc");
        OutputFile *successor = open_and_add("a", kept, "XYZW");
        Error error = {};
        assert_true(append(frozen, "late", &error));
        assert_false(output_file_sync(frozen, &error));
        assert_false(output_file_publish(frozen, &error));
        assert_int_equal(error.kind, ERROR_SUPERSEDED);
        publish(successor);
        assert_true(append(frozen, "later", &error));
        assert_false(output_file_publish(frozen, &error));
        assert_text("a", kept ? "abXYZW" : "XYZW");
        assert_entries(".", 1);
    }
}

static void a_replaced_file_passes_on_its_permissions_from_the_start(void **) {
    put("a", "old");
    assert_int_equal(chmod("a", 0440), 0);
    g_autofree char *temporary = output_file_temporary_path("a", TAG);
    output_file_destroy(open_and_add("a", 0, "n"));
    assert_int_equal(status_of(temporary).st_mode & ACCESSPERMS, 0640);
    assert_int_equal(chmod("a", 0400), 0);
    OutputFile *file = open_and_add("a", 1, "ew");
    assert_int_equal(status_of(temporary).st_mode & ACCESSPERMS, 0600);
    assert_text("a", "old");
    publish(file);
    assert_text("a", "new");
    assert_int_equal(status_of("a").st_mode & ACCESSPERMS, 0400);
}

static void a_link_is_written_through(void **) {
    assert_int_equal(mkdir("real", 0777), 0);
    assert_int_equal(symlink("real/middle", "latest"), 0);
    assert_int_equal(symlink("a", "real/middle"), 0);
    publish(open_and_add("latest", 0, "first"));
    publish(open_and_add("latest", 0, "second"));
    assert_true(S_ISLNK(status_of("latest").st_mode));
    assert_text("real/a", "second");
}

static void a_link_at_the_temporary_name_is_not_written_through(void **) {
    put("other", "precious");
    g_autofree char *temporary = output_file_temporary_path("a", TAG);
    assert_int_equal(symlink("other", temporary), 0);
    assert_int_equal(output_file_kept("a", TAG), -1);
    assert_null(output_file_open("a", TAG, 1, &(Error){}));
    publish(open_and_add("a", 0, "new"));
    assert_int_equal(link("other", temporary), 0);
    publish(open_and_add("a", 1, "new"));
    assert_text("other", "precious");
}

static void what_is_no_ordinary_file_is_refused(void **) {
    put("plain", "");
    assert_int_equal(mkfifo("pipe", 0600), 0);
    assert_int_equal(symlink("loop", "loop"), 0);
    assert_int_equal(symlink("nothing", "dangling"), 0);
    g_autofree char *too_long = g_strdup_printf("new/%0*d", NAME_MAX + 1, 0);
    const char *const cases[][2] = {{".", "is a folder"},
                                    {"new/", "is a folder"},
                                    {"new/..", "is a folder"},
                                    {"pipe", "a pipe"},
                                    {"loop", "symbolic links"},
                                    {"plain/a", "Not a directory"},
                                    {"dangling/a", "link to nothing"},
                                    {too_long, "too long"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        Error error = {};
        assert_false(output_file_check(cases[i][0], &error));
        assert_int_equal(error.kind, ERROR_USAGE);
        assert_contains(error.message, cases[i][1]);
        assert_null(output_file_open(cases[i][0], TAG, 0, &error));
    }
    assert_entries(".", 4);
}

static void a_full_disk_loses_nothing_that_was_appended(void **) {
    OutputFile *file = open_and_add("a", 0, "abc");
    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
    signal(SIGXFSZ, SIG_IGN);
    Error error = {};
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){2, usual.rlim_max}), 0);
    OutputFile *copy = output_file_open("a", TAG, 3, &error);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){5, usual.rlim_max});
    bool appended = append(file, "defg", &error);
    setrlimit(RLIMIT_FSIZE, &usual);
    assert_null(copy);
    assert_false(appended);
    assert_contains(error.message, "make room");
    assert_int_equal(output_file_size(file), 3);
    assert_int_equal(output_file_kept("a", TAG), 3);
    assert_true(append(file, "D", &error));
    publish(file);
    assert_text("a", "abcD");
    assert_entries(".", 1);
}

static void discarding_leaves_the_old_file(void **) {
    put("a", "old");
    g_autoptr(OutputFile) file = open_and_add("a", 0, "new");
    Error error = {};
    assert_true(output_file_discard("a", TAG, &error) && output_file_discard("a", TAG, &error));
    assert_false(output_file_publish(file, &error));
    assert_contains(error.message, "was deleted");
    assert_text("a", "old");
    assert_entries(".", 1);
}

#define IN_SCRATCH(test) cmocka_unit_test_setup_teardown(test, enter_scratch, leave_scratch)

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(a_file_grows_hidden_and_appears_whole),
        IN_SCRATCH(the_longest_names_work_and_stay_apart),
        IN_SCRATCH(a_resume_drops_what_followed_the_checkpoint),
        IN_SCRATCH(a_frozen_reader_can_neither_change_nor_publish_the_file),
        IN_SCRATCH(a_replaced_file_passes_on_its_permissions_from_the_start),
        IN_SCRATCH(a_link_is_written_through),
        IN_SCRATCH(a_link_at_the_temporary_name_is_not_written_through),
        IN_SCRATCH(what_is_no_ordinary_file_is_refused),
        IN_SCRATCH(a_full_disk_loses_nothing_that_was_appended),
        IN_SCRATCH(discarding_leaves_the_old_file),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
