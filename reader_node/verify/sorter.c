#include "reader_node/verify/sorter.h"

#include "reader_node/verify/scratch_file.h"
#include "shared/base/threads.h"
#include "shared/value/order.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

constexpr size_t RUN_BYTES = 4 << 20;
constexpr size_t BLOCK_BYTES = 32 << 10;
constexpr guint MERGED_RUNS = 64;

// The key and the document follow it.
typedef struct {
    Rank rank;
    uint32_t key_type;
    uint32_t key_size;
    uint64_t document_size;
} Head;

typedef struct {
    size_t start;
    size_t end;
} Extent;

// Of a run that waits its turn, only the next key need be in memory.
typedef struct {
    Extent unread;
    Buffer block;
    size_t place; // of the next entry in the block
} Reading;

struct Sorter {
    Monitor monitor;
    int file; // -1 until a run is stored
    size_t size;
    GArray *runs;        // of Extent
    GPtrArray *readings; // the one with the least entry comes last
    size_t given_bytes;  // of that entry, once it has been given
};

static Head head_at(const uint8_t *bytes) {
    Head head;
    memcpy(&head, bytes, sizeof head);
    return head;
}

static size_t entry_size(const uint8_t *bytes) {
    Head head = head_at(bytes);
    return sizeof head + head.key_size + head.document_size;
}

static SortEntry entry_at(const uint8_t *bytes) {
    Head head = head_at(bytes);
    const uint8_t *key = bytes + sizeof head;
    Value document = {key + head.key_size, (uint32_t)head.document_size,
                      head.document_size ? BSON_TYPE_DOCUMENT : BSON_TYPE_EOD};
    return (SortEntry){{key, head.key_size, (bson_type_t)head.key_type}, head.rank, document};
}

static int compare_numbers(uint64_t left, uint64_t right) {
    return (left > right) - (left < right);
}

static int compare_entries(const uint8_t *left_bytes, const uint8_t *right_bytes) {
    SortEntry left = entry_at(left_bytes);
    SortEntry right = entry_at(right_bytes);
    int order = value_compare(left.key, right.key);
    order = order ? order : compare_numbers(left.rank.load, right.rank.load);
    return order ? order : compare_numbers(left.rank.serial, right.rank.serial);
}

static int compare_at_offsets(const void *left, const void *right, void *entries) {
    return compare_entries((uint8_t *)entries + *(const size_t *)left,
                           (uint8_t *)entries + *(const size_t *)right);
}

static void reading_destroy(void *reading) {
    buffer_release(&((Reading *)reading)->block);
    g_free(reading);
}

Sorter *sorter_new() {
    Sorter *sorter = g_new(Sorter, 1);
    *sorter = (Sorter){.monitor = MONITOR_INIT,
                       .file = -1,
                       .runs = g_array_new(false, false, sizeof(Extent)),
                       .readings = g_ptr_array_new_with_free_func(reading_destroy)};
    return sorter;
}

void sorter_destroy(Sorter *sorter) {
    if (sorter->file >= 0) {
        close(sorter->file);
    }
    g_array_unref(sorter->runs);
    g_ptr_array_unref(sorter->readings);
    g_free(sorter);
}

void run_release(Run *run) {
    buffer_release(&run->entries);
    buffer_release(&run->offsets);
}

bool sorter_add(Sorter *sorter, Run *run, SortEntry entry, Error *error) {
    size_t offset = run->entries.size;
    buffer_append(&run->entries, &(Head){entry.rank, entry.key.type, entry.key.size, entry.document.size},
                  sizeof(Head));
    buffer_append(&run->entries, entry.key.data, entry.key.size);
    buffer_append(&run->entries, entry.document.data, entry.document.size);
    run->disordered = run->disordered ||
                      (offset > 0 && compare_at_offsets(run->offsets.data + run->offsets.size - sizeof offset,
                                                        &offset, run->entries.data) > 0);
    buffer_append(&run->offsets, &offset, sizeof offset);
    return run->entries.size + BLOCK_BYTES < RUN_BYTES || sorter_flush(sorter, run, error);
}

static bool reserve_run(Sorter *sorter, size_t size, Extent *room, Error *error) {
    LOCKED(&sorter->monitor);
    sorter->file = sorter->file < 0 ? scratch_file_open(error) : sorter->file;
    *room = (Extent){sorter->size, sorter->size + size};
    sorter->size = room->end;
    g_array_append_vals(sorter->runs, room, 1);
    return sorter->file >= 0;
}

// Entries go out in blocks, and the last one as soon as it fills the room.
static bool write_entry(const Sorter *sorter, Extent *room, Buffer *block, const uint8_t *entry,
                        Error *error) {
    buffer_append(block, entry, entry_size(entry));
    if (block->size < BLOCK_BYTES && room->start + block->size < room->end) {
        return true;
    }
    for (size_t done = 0; done < block->size;) {
        ssize_t written =
            pwrite(sorter->file, block->data + done, block->size - done, (off_t)(room->start + done));
        if (written < 0) {
            return scratch_file_fail(error);
        }
        done += (size_t)written;
    }
    room->start += block->size;
    block->size = 0;
    return true;
}

bool sorter_flush(Sorter *sorter, Run *run, Error *error) {
    size_t *offsets = (size_t *)run->offsets.data;
    size_t count = run->offsets.size / sizeof *offsets;
    if (run->disordered) {
        qsort_r(offsets, count, sizeof *offsets, compare_at_offsets, run->entries.data);
    }
    Extent room = {};
    g_auto(Buffer) block = {};
    bool good = count == 0 || reserve_run(sorter, run->entries.size, &room, error);
    for (size_t index = 0; good && index < count; index++) {
        good = write_entry(sorter, &room, &block, run->entries.data + offsets[index], error);
    }
    run->entries.size = run->offsets.size = 0;
    run->disordered = false;
    return good;
}

static const uint8_t *next_of(const Reading *reading) {
    return reading->block.data + reading->place;
}

// Makes the block hold that many bytes from its place on. A new one gives back what a large entry took.
static bool read_ahead(const Sorter *sorter, Reading *reading, size_t size, Error *error) {
    size_t held = reading->block.size - reading->place;
    if (held >= size) {
        return true;
    }
    size_t more = MIN(MAX(size, BLOCK_BYTES) - held, reading->unread.end - reading->unread.start);
    Buffer block = {};
    buffer_grow(&block, held + more);
    buffer_append(&block, held ? next_of(reading) : nullptr, held);
    buffer_release(&reading->block);
    *reading = (Reading){reading->unread, block, 0};
    errno = EIO; // for a read that is cut short
    ssize_t got =
        pread(sorter->file, buffer_extend(&reading->block, more), more, (off_t)reading->unread.start);
    reading->unread.start += more;
    return got == (ssize_t)more || scratch_file_fail(error);
}

// Moves the last reading to where its next entry belongs, or drops it if it has none.
static bool place_last(Sorter *sorter, Error *error) {
    guint last = sorter->readings->len - 1;
    void **readings = sorter->readings->pdata;
    Reading *reading = readings[last];
    if (reading->place == reading->block.size && reading->unread.start == reading->unread.end) {
        g_ptr_array_remove_index(sorter->readings, last);
        return true;
    }
    if (!read_ahead(sorter, reading, sizeof(Head), error) ||
        !read_ahead(sorter, reading, sizeof(Head) + head_at(next_of(reading)).key_size, error)) {
        return false;
    }
    // Where the source is in the keys' order, one run stays in front for long.
    guint low = last > 0 && compare_entries(next_of(readings[last - 1]), next_of(reading)) > 0 ? last : 0;
    for (guint high = last; low < high;) {
        guint middle = (low + high) / 2;
        if (compare_entries(next_of(readings[middle]), next_of(reading)) > 0) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    memmove((void *)&readings[low + 1], (void *)&readings[low], (last - low) * sizeof *readings);
    readings[low] = reading;
    return true;
}

static bool start_reading(Sorter *sorter, guint runs, Error *error) {
    g_ptr_array_set_size(sorter->readings, 0);
    sorter->given_bytes = 0;
    bool good = true;
    for (guint index = 0; good && index < runs; index++) {
        Reading reading = {.unread = g_array_index(sorter->runs, Extent, index)};
        g_ptr_array_add(sorter->readings, g_memdup2(&reading, sizeof reading));
        good = place_last(sorter, error);
    }
    return good;
}

static Reading *least(const Sorter *sorter) {
    return sorter->readings->len > 0 ? sorter->readings->pdata[sorter->readings->len - 1] : nullptr;
}

bool sorter_next(Sorter *sorter, SortEntry *entry, Error *error) {
    *entry = (SortEntry){};
    Reading *reading = least(sorter);
    if (reading && sorter->given_bytes > 0) {
        reading->place += sorter->given_bytes;
        if (!place_last(sorter, error)) {
            return false;
        }
        reading = least(sorter);
    }
    if (!reading) {
        return true;
    }
    sorter->given_bytes = entry_size(next_of(reading));
    if (!read_ahead(sorter, reading, sorter->given_bytes, error)) {
        return false;
    }
    *entry = entry_at(next_of(reading));
    return true;
}

static bool combine_first_runs(Sorter *sorter, guint count, Error *error) {
    size_t size = 0;
    for (guint index = 0; index < count; index++) {
        size +=
            g_array_index(sorter->runs, Extent, index).end - g_array_index(sorter->runs, Extent, index).start;
    }
    Extent room = {};
    g_auto(Buffer) block = {};
    bool good = reserve_run(sorter, size, &room, error) && start_reading(sorter, count, error);
    for (SortEntry entry; good && room.start < room.end;) {
        good = sorter_next(sorter, &entry, error) &&
               write_entry(sorter, &room, &block, entry.key.data - sizeof(Head), error);
    }
    // Where the file system cannot free them, they only take room.
    for (guint index = 0; index < count; index++) {
        Extent run = g_array_index(sorter->runs, Extent, index);
        fallocate(sorter->file, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)run.start,
                  (off_t)(run.end - run.start));
    }
    g_array_remove_range(sorter->runs, 0, count);
    return good;
}

bool sorter_rewind(Sorter *sorter, Error *error) {
    while (sorter->runs->len > MERGED_RUNS) {
        if (!combine_first_runs(sorter, MIN(MERGED_RUNS, sorter->runs->len - MERGED_RUNS + 1), error)) {
            return false;
        }
    }
    return start_reading(sorter, sorter->runs->len, error);
}
