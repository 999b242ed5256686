// The files that a pattern names. glob(3) would give `[` a meaning, match `?` to a byte, and know no limit.
#include "reader_node/input/disk_file.h"
#include "reader_node/input/input.h"

#include <dirent.h>
#include <errno.h>
#include <sys/stat.h>

constexpr guint MAX_FILES = 100'000;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(DIR, closedir)

typedef struct {
    const char *folder;
    GPtrArray *names;
} Search;

static bool has_wildcard(const char *pattern) {
    return strpbrk(pattern, "*?") != nullptr;
}

// Whether the name leads to something, and that is a folder just if one is wanted. A broken link counts as a
// file, so that reading it fails.
static bool is_kind(const Search *search, const char *name, bool folder) {
    g_autofree char *path = disk_path(search->folder, name);
    struct stat status;
    return lstat(path, &status) == 0 && g_file_test(path, G_FILE_TEST_IS_DIR) == folder;
}

static bool add_name(Search *search, const char *name, Error *error) {
    if (!g_utf8_validate(name, -1, nullptr)) {
        g_autofree char *shown = g_utf8_make_valid(name, -1);
        return FAIL(error, ERROR_PERMANENT, "the name of `%s` is not UTF-8; rename it", shown);
    }
    if (search->names->len == MAX_FILES) {
        return FAIL(error, ERROR_PERMANENT, "more than %u files match; narrow the pattern, or join the files",
                    MAX_FILES);
    }
    g_ptr_array_add(search->names, g_strdup(name));
    return true;
}

static bool fail_to_look(const char *name, Error *error) {
    const char *cause = g_strerror(errno);
    g_autofree char *shown = g_utf8_make_valid(*name ? name : ".", -1);
    return FAIL(error, ERROR_PERMANENT, "cannot look at `%s`: %s", shown, cause);
}

static bool expand(Search *search, const char *parent, char *const *parts, Error *error);

// Goes on with `entry` in the place of the first part. What cannot be seen is an error, not a file fewer.
static bool descend(Search *search, const char *parent, const char *entry, char *const *parts, Error *error) {
    g_autofree char *name = g_strconcat(parent, entry, parts[1] ? "/" : "", nullptr);
    g_autofree char *path = disk_path(search->folder, name);
    struct stat status;
    if (lstat(path, &status) != 0) {
        return errno == ENOENT || errno == ENOTDIR || fail_to_look(name, error);
    }
    return parts[1] ? expand(search, name, parts + 1, error)
                    : is_kind(search, name, true) || add_name(search, name, error);
}

static bool entry_matches(const char *pattern, const char *entry) {
    g_autofree char *valid = g_utf8_make_valid(entry, -1);
    return entry[0] != '.' && g_pattern_match_simple(pattern, valid);
}

// `parent` is empty or ends with a slash.
static bool expand(Search *search, const char *parent, char *const *parts, Error *error) {
    g_autofree char *literal = g_strconcat(parent, parts[0], nullptr);
    if (!has_wildcard(parts[0]) || is_kind(search, literal, parts[1] != nullptr)) {
        return descend(search, parent, parts[0], parts, error);
    }
    g_autofree char *path = disk_path(search->folder, *parent ? parent : ".");
    g_autoptr(DIR) listing = opendir(path);
    if (!listing) {
        return fail_to_look(parent, error);
    }
    while (true) {
        errno = 0;
        const struct dirent *entry = readdir(listing);
        if (!entry) {
            return errno == 0 || fail_to_look(parent, error);
        }
        if (entry_matches(parts[0], entry->d_name) && !descend(search, parent, entry->d_name, parts, error)) {
            return false;
        }
    }
}

static int compare_names(const void *left, const void *right) {
    return strcmp(*(char *const *)left, *(char *const *)right);
}

static bool find_names(Search *search, const char *pattern, Error *error) {
    // A folder is added too, for the message that opening it gives.
    if (!g_utf8_validate(pattern, -1, nullptr) ||
        (!has_wildcard(pattern) && is_kind(search, pattern, true))) {
        return add_name(search, pattern, error);
    }
    g_auto(GStrv) parts = g_strsplit(pattern, "/", -1);
    if (!expand(search, "", parts, error)) {
        return FAIL_WITHIN(error, "%s", pattern);
    }
    g_autofree char *path = disk_path(search->folder, pattern);
    g_autofree char *whole = g_canonicalize_filename(path, nullptr);
    return search->names->len > 0 ||
           FAIL(error, ERROR_PERMANENT, "%s `%s`%s",
                has_wildcard(pattern) ? "no file matches" : "there is no file", whole,
                g_path_is_absolute(pattern) ? "" : "; a relative path starts from the job file's folder");
}

GStrv input_match(const FileInput *input, const char *folder, Error *error) {
    g_autoptr(GPtrArray) names = g_ptr_array_new_with_free_func(g_free);
    if (!find_names(&(Search){folder, names}, input->name.path, error)) {
        return nullptr;
    }
    g_ptr_array_sort(names, compare_names);
    g_ptr_array_add(names, nullptr);
    return (GStrv)g_ptr_array_steal(names, nullptr);
}
