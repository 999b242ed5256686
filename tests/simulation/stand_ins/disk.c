#include "tests/simulation/stand_ins/disk.h"

#include "reader_node/output/output_file.h"
#include "tests/simulation/invariants.h"
#include "tests/simulation/stand_ins/replace.h"
#include "tests/simulation/world/faults.h"
#include "tests/simulation/world/fibers.h"

#include <sys/stat.h>

// Each append is checked against the right text at its offset, so a file's size tells its content.
typedef struct {
    int64_t size;
    int64_t synced;
    const Process *holder; // of its lock
} Inode;

struct OutputFile {
    Inode *inode;
    int64_t size;
    bool published;
};

static struct Disk {
    GPtrArray *inodes;
    GArray *synced_by_term;
    Inode *temporary;
    Inode *published;
} disk;

void disk_open() {
    disk = (struct Disk){.inodes = g_ptr_array_new_with_free_func(g_free),
                         .synced_by_term = g_array_new(false, true, sizeof(int64_t))};
}

void disk_close() {
    g_ptr_array_unref(disk.inodes);
    g_array_unref(disk.synced_by_term);
}

int64_t disk_synced_by(int64_t term) {
    return term < disk.synced_by_term->len ? g_array_index(disk.synced_by_term, int64_t, term) : 0;
}

int64_t disk_published_bytes() {
    return disk.published ? disk.published->size : -1;
}

static void note_synced(Inode *inode, int64_t size) {
    guint term = (guint)world.process->term;
    inode->synced = size;
    g_array_set_size(disk.synced_by_term, MAX(disk.synced_by_term->len, term + 1));
    g_array_index(disk.synced_by_term, int64_t, term) = MAX(disk_synced_by(term), size);
}

static bool reach_disk(Error *error) {
    return survives() || FAIL(error, ERROR_PERMANENT, "the disk is gone");
}

static Inode *temporary() {
    Inode *inode = disk.temporary;
    if (inode && inode->holder && inode->holder->crashed) {
        inode->size = one_in(2) ? inode->synced : inode->size;
        inode->holder = nullptr;
    }
    return inode;
}

REPLACE(output_file_open);
OutputFile *simulated_output_file_open(const char *, const char *, int64_t kept, Error *error) {
    if (!reach_disk(error)) {
        return nullptr;
    }
    Inode *inode = temporary();
    if (kept > 0 && (!inode || inode->size < kept)) {
        error_set(error, ERROR_PERMANENT, nullptr,
                  "the file no longer has the bytes that were written to it");
        return nullptr;
    }
    if (kept == 0 || inode->holder) {
        inode = disk.temporary = g_new0(Inode, 1);
        g_ptr_array_add(disk.inodes, inode);
    }
    TRACE("opens the file at %" PRId64 " bytes", kept);
    *inode = (Inode){.size = kept, .holder = world.process};
    note_synced(inode, kept);
    OutputFile *file = g_new(OutputFile, 1);
    *file = (OutputFile){.inode = inode, .size = kept};
    return file;
}

REPLACE(output_file_destroy);
void simulated_output_file_destroy(OutputFile *file) {
    if (file && !world.process->crashed) {
        file->inode->holder = nullptr;
    }
    g_free(file);
}

REPLACE(output_file_kept);
int64_t simulated_output_file_kept(const char *, const char *) {
    return temporary() ? disk.temporary->size : -1;
}

REPLACE(output_file_append);
bool simulated_output_file_append(OutputFile *file, GBytes *piece, Error *error) {
    if (!reach_disk(error)) {
        return false;
    }
    TRACE("appends %zu bytes at %" PRId64, g_bytes_get_size(piece), file->size);
    invariants_see_piece(file->size, piece);
    file->inode->size = file->size += (int64_t)g_bytes_get_size(piece);
    return true;
}

REPLACE(output_file_size);
int64_t simulated_output_file_size(const OutputFile *file) {
    return file->size;
}

REPLACE(output_file_sync);
bool simulated_output_file_sync(OutputFile *file, Error *error) {
    int64_t size = file->size;
    fiber_sleep(random_below(world.scenario.database_pace));
    if (!reach_disk(error)) {
        return false;
    }
    note_synced(file->inode, size);
    return file->published || disk.temporary == file->inode ||
           FAIL(error, ERROR_SUPERSEDED, "another reader has taken over the file");
}

REPLACE(output_file_publish);
bool simulated_output_file_publish(OutputFile *file, Error *error) {
    if (!simulated_output_file_sync(file, error)) {
        return false;
    }
    TRACE("publishes the file");
    disk.published = g_steal_pointer(&disk.temporary);
    file->published = true;
    invariants_see_publishing(file->size);
    return true;
}

REPLACE(output_file_discard);
bool simulated_output_file_discard(const char *, const char *, Error *error) {
    if (!reach_disk(error)) {
        return false;
    }
    TRACE("discards the file");
    disk.temporary = nullptr;
    return true;
}

// The reducer looks for the published file with this.
REPLACE(stat);
int simulated_stat(const char *, struct stat *status) {
    status->st_size = disk_published_bytes();
    return disk.published ? 0 : -1;
}
