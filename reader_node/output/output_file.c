// Whoever writes the temporary file holds a lock on it. A reader that finds it locked cannot take the
// descriptor from the frozen holder, so it takes the name: it goes on in a copy.
#include "reader_node/output/output_file.h"

#include "reader_node/output/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

constexpr long NAME_CHARACTERS_SHOWN = 40; // of up to 4 bytes each
constexpr mode_t OWN_ACCESS = S_IRUSR | S_IWUSR;

struct OutputFile {
    char *path; // past any symbolic links
    char *temporary;
    int descriptor;
    _Atomic int64_t size;
    bool published;
};

char *output_file_temporary_path(const char *path, const char *tag) {
    g_autofree char *resolved = destination_resolve(path);
    g_autofree char *folder = g_path_get_dirname(resolved);
    g_autofree char *name = g_path_get_basename(resolved);
    g_autofree char *identity = g_strconcat(name, "/", tag, nullptr);
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, identity, -1);
    g_autofree char *text = g_utf8_make_valid(name, -1);
    g_autofree char *shown = g_utf8_substring(text, 0, MIN(g_utf8_strlen(text, -1), NAME_CHARACTERS_SHOWN));
    g_autofree char *hidden = g_strdup_printf(".%s.%.16s.part", shown, hash);
    return g_build_filename(folder, hidden, nullptr);
}

// Where a new temporary file is prepared. The name is fixed, so that a kill leaves nothing behind for good.
static char *draft_path(const char *temporary) {
    return g_strconcat(temporary, ".new", nullptr);
}

static bool delete_if_there(const char *path, Error *error) {
    return unlink(path) == 0 || errno == ENOENT || errno == ENOTDIR || fail_with_errno(error, "delete", path);
}

bool output_file_check(const char *path, Error *error) {
    if (destination_check(path, error)) {
        return true;
    }
    error->kind = ERROR_USAGE;
    return false;
}

static bool check_still_ours(const OutputFile *file, Error *error) {
    struct stat held;
    struct stat named;
    if (fstat(file->descriptor, &held) != 0 || lstat(file->temporary, &named) != 0) {
        return errno == ENOENT
                   ? FAIL(error, ERROR_PERMANENT,
                          "%s was deleted or moved while it was written; run the job again", file->temporary)
                   : fail_with_errno(error, "find", file->temporary);
    }
    return (held.st_dev == named.st_dev && held.st_ino == named.st_ino) ||
           FAIL(error, ERROR_SUPERSEDED, "another reader has taken over %s", file->temporary);
}

static bool drop_excess(const OutputFile *file, Error *error) {
    return ftruncate(file->descriptor, file->size) == 0 || fail_with_errno(error, "shorten", file->temporary);
}

static bool copy_kept(const OutputFile *file, int source, Error *error) {
    for (off_t offset = 0; offset < file->size;) {
        ssize_t copied = sendfile(file->descriptor, source, &offset, (size_t)(file->size - offset));
        if (copied == 0) {
            return FAIL(error, ERROR_PERMANENT, "%s shrank while it was copied; run the job again",
                        file->temporary);
        }
        if (copied < 0 && errno != EINTR) {
            return fail_with_errno(error, "copy", file->temporary);
        }
    }
    return true;
}

// Puts a new file at the temporary name, with the kept bytes of `source`.
static bool start_afresh(OutputFile *file, int source, Error *error) {
    g_autofree char *draft = draft_path(file->temporary);
    if (!delete_if_there(draft, error)) {
        return false;
    }
    mode_t mode = g_file_test(file->path, G_FILE_TEST_EXISTS) ? OWN_ACCESS : DEFFILEMODE;
    file->descriptor = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
    if (file->descriptor < 0) {
        return fail_with_errno(error, "make", draft);
    }
    bool started =
        (flock(file->descriptor, LOCK_EX | LOCK_NB) == 0 || fail_with_errno(error, "lock", draft)) &&
        destination_pass_permissions(file->path, file->descriptor, OWN_ACCESS, error) &&
        copy_kept(file, source, error) &&
        (fsync(file->descriptor) == 0 || fail_with_errno(error, "write", draft)) &&
        (rename(draft, file->temporary) == 0 || fail_with_errno(error, "make", file->temporary));
    if (!started) {
        unlink(draft);
    }
    return started && destination_sync_folder(file->temporary, error);
}

static bool resume_from(OutputFile *file, int source, Error *error) {
    struct stat status;
    if (fstat(source, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size < file->size) {
        return FAIL(error, ERROR_PERMANENT,
                    "%s no longer has the %" PRId64
                    " bytes that were written to it; delete it, and run the job "
                    "again",
                    file->temporary, (int64_t)file->size);
    }
    // A file with a second name, as in a backup, is not ours alone to change.
    int own =
        status.st_nlink == 1 ? open(file->temporary, O_WRONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC) : -1;
    if (own >= 0 && flock(own, LOCK_EX | LOCK_NB) == 0) {
        file->descriptor = own;
        // The last holder may have published it just before it let go.
        return check_still_ours(file, error) &&
               destination_pass_permissions(file->path, own, OWN_ACCESS, error) && drop_excess(file, error);
    }
    if (own >= 0) {
        close(own);
    }
    return start_afresh(file, source, error);
}

static bool resume(OutputFile *file, Error *error) {
    int source = open(file->temporary, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (source < 0) {
        return fail_with_errno(error, "go on with", file->temporary);
    }
    bool resumed = resume_from(file, source, error);
    close(source);
    return resumed;
}

OutputFile *output_file_open(const char *path, const char *tag, int64_t kept, Error *error) {
    g_autoptr(OutputFile) file = g_new0(OutputFile, 1);
    file->path = destination_resolve(path);
    file->temporary = output_file_temporary_path(file->path, tag);
    file->descriptor = -1;
    file->size = kept;
    bool opened = destination_check(path, error) &&
                  (kept > 0 ? resume(file, error)
                            : destination_make_folders(file->path, error) && start_afresh(file, -1, error));
    return opened ? g_steal_pointer(&file) : nullptr;
}

void output_file_destroy(OutputFile *file) {
    if (!file) {
        return;
    }
    if (file->descriptor >= 0) {
        close(file->descriptor);
    }
    g_free(file->path);
    g_free(file->temporary);
    g_free(file);
}

int64_t output_file_kept(const char *path, const char *tag) {
    g_autofree char *temporary = output_file_temporary_path(path, tag);
    struct stat status;
    return lstat(temporary, &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : -1;
}

bool output_file_append(OutputFile *file, GBytes *piece, Error *error) {
    size_t size = 0;
    const char *bytes = g_bytes_get_data(piece, &size);
    for (size_t done = 0; done < size;) {
        ssize_t written = pwrite(file->descriptor, bytes + done, size - done, file->size + (off_t)done);
        if (written < 0 && errno != EINTR) {
            fail_with_errno(error, "write", file->path);
            drop_excess(file, &(Error){});
            return false;
        }
        done += (size_t)MAX(written, 0);
    }
    file->size += (int64_t)size;
    return true;
}

int64_t output_file_size(const OutputFile *file) {
    return file->size;
}

bool output_file_sync(OutputFile *file, Error *error) {
    return file->published ||
           ((fdatasync(file->descriptor) == 0 || fail_with_errno(error, "write", file->path)) &&
            check_still_ours(file, error));
}

bool output_file_publish(OutputFile *file, Error *error) {
    file->published =
        file->published ||
        (drop_excess(file, error) && destination_check(file->path, error) &&
         destination_pass_permissions(file->path, file->descriptor, 0, error) &&
         (fsync(file->descriptor) == 0 || fail_with_errno(error, "write", file->path)) &&
         check_still_ours(file, error) &&
         (rename(file->temporary, file->path) == 0 || fail_with_errno(error, "replace", file->path)));
    return file->published && destination_sync_folder(file->path, error);
}

bool output_file_discard(const char *path, const char *tag, Error *error) {
    g_autofree char *temporary = output_file_temporary_path(path, tag);
    g_autofree char *draft = draft_path(temporary);
    return delete_if_there(draft, error) && delete_if_there(temporary, error);
}
