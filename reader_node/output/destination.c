#include "reader_node/output/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <linux/limits.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

constexpr int MAX_LINKS = 40; // as in the kernel
static const char ACCESS_LIST[] = "system.posix_acl_access";

bool fail_with_errno(Error *error, const char *activity, const char *path) {
    int cause = errno;
    const char *remedy = "";
    if (cause == ENOSPC || cause == EDQUOT || cause == EFBIG) {
        remedy = "; make room there, and run the job again";
    } else if (cause == EACCES || cause == EPERM || cause == EROFS) {
        remedy = "; let the reader's user write there, or choose another `write.file`";
    }
    return FAIL(error, ERROR_PERMANENT, "cannot %s %.700s: %s%s", activity, path, g_strerror(cause), remedy);
}

char *destination_resolve(const char *path) {
    char *resolved = g_strdup(path);
    for (int i = 0; i < MAX_LINKS; i++) {
        g_autofree char *target = g_file_read_link(resolved, nullptr);
        if (!target) {
            break;
        }
        g_autofree char *folder = g_path_get_dirname(resolved);
        g_free(resolved);
        resolved = g_path_is_absolute(target) ? g_strdup(target) : g_build_filename(folder, target, nullptr);
    }
    return resolved;
}

// The nearest folder that exists decides, as the others will be made.
static bool check_folder(const char *path, Error *error) {
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *folder = g_path_get_dirname(path);
    if (strlen(name) > NAME_MAX) {
        errno = ENAMETOOLONG;
        return fail_with_errno(error, "make", path);
    }
    if (faccessat(AT_FDCWD, folder, R_OK | W_OK | X_OK, AT_EACCESS) == 0) {
        return true;
    }
    if (errno != ENOENT || g_str_equal(folder, path)) {
        return fail_with_errno(error, "write in the folder", folder);
    }
    if (g_file_test(folder, G_FILE_TEST_IS_SYMLINK)) {
        return FAIL(error, ERROR_PERMANENT, "%s is a link to nothing; make the folder that it names", folder);
    }
    return check_folder(folder, error);
}

bool destination_check(const char *path, Error *error) {
    // The kernel follows the links here, so that its rules for those in shared folders apply.
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (!exists && errno != ENOENT) {
        return fail_with_errno(error, "write", path);
    }
    g_autofree char *resolved = destination_resolve(path);
    if (g_regex_match_simple("/\\.{0,2}\\z", resolved, G_REGEX_RAW, 0) ||
        (exists && S_ISDIR(status.st_mode))) {
        return FAIL(error, ERROR_PERMANENT, "%s is a folder; name a file in `write.file`", path);
    }
    if (exists && !S_ISREG(status.st_mode)) {
        return FAIL(
            error, ERROR_PERMANENT,
            "%s is a device, a pipe or a socket, which cannot be written exactly once; name an ordinary "
            "file in `write.file`",
            path);
    }
    return check_folder(resolved, error);
}

bool destination_make_folders(const char *path, Error *error) {
    g_autofree char *folder = g_path_get_dirname(path);
    if (g_file_test(folder, G_FILE_TEST_IS_DIR) || g_str_equal(folder, path)) {
        return true;
    }
    return destination_make_folders(folder, error) &&
           (mkdir(folder, 0777) == 0 || errno == EEXIST ||
            fail_with_errno(error, "make the folder", folder)) &&
           destination_sync_folder(folder, error);
}

bool destination_sync_folder(const char *path, Error *error) {
    g_autofree char *folder = g_path_get_dirname(path);
    int descriptor = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (descriptor < 0) {
        return fail_with_errno(error, "open the folder", folder);
    }
    bool synced = fsync(descriptor) == 0 || fail_with_errno(error, "sync the folder", folder);
    close(descriptor);
    return synced;
}

// Where there is a list, the group's mode bits are only its upper bound, so they must not go without it.
static bool pass_access_list(const char *path, int descriptor) {
    g_autofree char *list = g_malloc(XATTR_SIZE_MAX);
    ssize_t size = getxattr(path, ACCESS_LIST, list, XATTR_SIZE_MAX);
    if (size > 0) {
        return fsetxattr(descriptor, ACCESS_LIST, list, (size_t)size, 0) == 0;
    }
    return fremovexattr(descriptor, ACCESS_LIST) == 0 || errno == ENODATA || errno == ENOTSUP;
}

bool destination_pass_permissions(const char *path, int descriptor, mode_t extra, Error *error) {
    struct stat replaced;
    if (stat(path, &replaced) != 0) {
        return errno == ENOENT || fail_with_errno(error, "read the permissions of", path);
    }
    mode_t mode = (replaced.st_mode & ACCESSPERMS) | extra;
    // Only root may give a file away, and others only to their own groups.
    bool same_group = fchown(descriptor, replaced.st_uid, replaced.st_gid) == 0 ||
                      fchown(descriptor, (uid_t)-1, replaced.st_gid) == 0;
    if (!same_group || !pass_access_list(path, descriptor)) {
        mode &= ~(mode_t)S_IRWXG | ((mode & S_IRWXO) << 3);
    }
    return fchmod(descriptor, mode) == 0 || fail_with_errno(error, "pass on the permissions of", path);
}
