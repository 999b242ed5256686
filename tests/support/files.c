#include "tests/support/files.h"

#include <ftw.h>
#include <glib.h>
#include <stdio.h>

#include "tests/support/give_up.h"

char *scratch_new(void) {
    GError *error = nullptr;
    // A short name, since sockets go inside and their paths end at 107 bytes.
    char *folder = g_dir_make_tmp("cl-XXXXXX", &error);
    if (!folder) {
        give_up("%s", error->message);
    }
    return folder;
}

static int remove_entry(const char *path, const struct stat *, int, struct FTW *) {
    remove(path);
    return 0;
}

void scratch_remove(char *folder) {
    constexpr int OPEN_FOLDERS = 16;
    nftw(folder, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS);
    g_free(folder);
}

char *file_text(const char *path) {
    GError *error = nullptr;
    char *text = nullptr;
    if (!g_file_get_contents(path, &text, nullptr, &error)) {
        give_up("%s", error->message);
    }
    return text;
}

char *file_put(const char *folder, const char *name, const char *text) {
    GError *error = nullptr;
    char *path = g_build_filename(folder, name, nullptr);
    if (!g_file_set_contents_full(path, text, -1, G_FILE_SET_CONTENTS_CONSISTENT, 0600, &error)) {
        give_up("%s", error->message);
    }
    return path;
}

char *built_path(const char *relative) {
    g_autofree char *self = g_file_read_link("/proc/self/exe", nullptr);
    char *tests = self ? g_strrstr(self, "/tests/") : nullptr;
    if (!tests) {
        give_up("this program must run from its place in the build folder");
    }
    *tests = '\0';
    return g_build_filename(self, relative, nullptr);
}
