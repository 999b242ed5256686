#include "reader_node/input/disk_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

constexpr size_t HASHED_AT_ONCE = 256 << 10;

G_DEFINE_AUTOPTR_CLEANUP_FUNC(XXH3_state_t, XXH3_freeState)

struct DiskFile {
    char *path;
    int descriptor;
    struct stat opened;
};

char *disk_path(const char *folder, const char *name) {
    return g_path_is_absolute(name) ? g_strdup(name) : g_build_filename(folder, name, nullptr);
}

static bool fail_to_read(Error *error) {
    return FAIL(error, ERROR_PERMANENT, "cannot read it: %s", g_strerror(errno));
}

// It looks before it opens, since opening a pipe waits for its writer.
static bool open_regular(DiskFile *file, Error *error) {
    if (stat(file->path, &file->opened) != 0) {
        return fail_to_read(error);
    }
    if (S_ISDIR(file->opened.st_mode)) {
        return FAIL(error, ERROR_PERMANENT, "this is a folder; name the files in it, as with `/*.csv`");
    }
    if (!S_ISREG(file->opened.st_mode)) {
        return FAIL(error, ERROR_PERMANENT,
                    "this is not a regular file, and a pipe or a device cannot be read again to resume; save "
                    "its data in a file first");
    }
    file->descriptor = open(file->path, O_RDONLY | O_CLOEXEC);
    return (file->descriptor >= 0 && fstat(file->descriptor, &file->opened) == 0) || fail_to_read(error);
}

DiskFile *disk_file_open(const char *folder, const char *name, Error *error) {
    DiskFile *file = g_new(DiskFile, 1);
    *file = (DiskFile){.path = disk_path(folder, name), .descriptor = -1};
    if (!open_regular(file, error)) {
        g_clear_pointer(&file, disk_file_destroy);
    }
    return file;
}

void disk_file_destroy(DiskFile *file) {
    if (file->descriptor >= 0) {
        close(file->descriptor);
    }
    g_free(file->path);
    g_free(file);
}

size_t disk_file_size(const DiskFile *file) {
    return (size_t)file->opened.st_size;
}

static int64_t modified(const struct stat *status) {
    // Unsigned, so that an absurd date wraps around.
    return (int64_t)(((uint64_t)status->st_mtim.tv_sec * 1'000'000'000) + (uint64_t)status->st_mtim.tv_nsec);
}

int64_t disk_file_modified(const DiskFile *file) {
    return modified(&file->opened);
}

static bool is_as_opened(const DiskFile *file) {
    struct stat now;
    return stat(file->path, &now) == 0 && now.st_ino == file->opened.st_ino &&
           now.st_size == file->opened.st_size && modified(&now) == modified(&file->opened);
}

bool disk_file_read(const DiskFile *file, size_t offset, size_t size, Buffer *into, Error *error) {
    size_t left = offset < disk_file_size(file) ? MIN(size, disk_file_size(file) - offset) : 0;
    uint8_t *end = buffer_extend(into, left) + left;
    for (ssize_t got = 1; left > 0 && got > 0; offset += (size_t)got, left -= (size_t)got) {
        got = TEMP_FAILURE_RETRY(pread(file->descriptor, end - left, left, (off_t)offset));
        if (got < 0) {
            return fail_to_read(error);
        }
    }
    return (left == 0 && is_as_opened(file)) ||
           FAIL(error, ERROR_PERMANENT,
                "the file was changed, moved or removed while it was being read; start the job only once the "
                "file is complete");
}

char *disk_file_hash(const DiskFile *file, Error *error) {
    g_autoptr(XXH3_state_t) state = XXH3_createState();
    XXH3_64bits_reset(state);
    g_auto(Buffer) block = {};
    for (size_t offset = 0; offset < disk_file_size(file); offset += block.size) {
        block.size = 0;
        if (!disk_file_read(file, offset, HASHED_AT_ONCE, &block, error)) {
            return nullptr;
        }
        XXH3_64bits_update(state, block.data, block.size);
    }
    return g_strdup_printf("%016" PRIx64, XXH3_64bits_digest(state));
}
