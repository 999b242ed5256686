// A hash table of the items' digests. It lies in a file, so the kernel keeps in memory only what it can
// spare.
#include "reader_node/verify/excuses.h"

#include "reader_node/replay/reject_reader.h"
#include "reader_node/verify/scratch_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <xxhash.h>

typedef struct {
    uint64_t digest;
    uint32_t stored; // 0 in a free slot
    _Atomic uint32_t taken;
} Excuse;

struct Excuses {
    Excuse *slots;
    size_t capacity; // 0 if there are no rejects
    int64_t count;
};

// Of a group, only the key is stored.
static uint64_t digest_of(Duty duty, Value item) {
    Value known = duty == DUTY_MERGE ? value_field(item, "_id") : item;
    return XXH3_64bits_withSeed(known.data, known.size, known.type + (duty == DUTY_MERGE ? 256U : 0U));
}

static Excuse *slot_of(const Excuses *excuses, uint64_t digest) {
    size_t place = digest % excuses->capacity;
    while (excuses->slots[place].stored && excuses->slots[place].digest != digest) {
        place = (place + 1) % excuses->capacity;
    }
    return &excuses->slots[place];
}

static bool make_room(Excuses *excuses, size_t capacity, Error *error) {
    int file = scratch_file_open(error);
    if (file < 0) {
        return false;
    }
    size_t size = capacity * sizeof(Excuse);
    errno = posix_fallocate(file, 0, (off_t)size);
    void *slots = errno ? MAP_FAILED : mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    bool mapped = slots != MAP_FAILED || scratch_file_fail(error);
    close(file);
    if (mapped) {
        *excuses = (Excuses){.slots = slots, .capacity = capacity};
    }
    return mapped;
}

static bool fill(Excuses *excuses, RejectReader *reader, Error *error) {
    g_autoptr(bson_t) reply = store_read(
        reader->rejects,
        BCON_NEW("count", BCON_UTF8(reader->rejects.name), "query", BCON_DOCUMENT(reader->filter)), error);
    int64_t parts = reply ? value_integer(value_field(value_of_bson(reply), "n")) : 0;
    if (parts <= 0) {
        return reply;
    }
    if (!make_room(excuses, 2 * (size_t)parts, error)) {
        return false;
    }
    for (StoredReject reject; reject_reader_next(reader, &reject, error); excuses->count++) {
        // A step that is still running may store more.
        if (value_missing(reject.id) || excuses->count == parts) {
            return true;
        }
        uint64_t digest = digest_of((Duty)value_integer(value_field(reject.id, "duty")), reject.item);
        Excuse *slot = slot_of(excuses, digest);
        slot->digest = digest;
        slot->stored++;
    }
    return false;
}

Excuses *excuses_read(const Execution *execution, const bson_t *record, Error *error) {
    Excuses *excuses = g_new0(Excuses, 1);
    g_auto(RejectReader) reader = {};
    if (step_record_may_have_rejects(record) &&
        !(reject_reader_open(&reader, execution, record, error) && fill(excuses, &reader, error))) {
        g_clear_pointer(&excuses, excuses_destroy);
    }
    return excuses;
}

void excuses_destroy(Excuses *excuses) {
    if (excuses->capacity > 0) {
        munmap(excuses->slots, excuses->capacity * sizeof(Excuse));
    }
    g_free(excuses);
}

int64_t excuses_count(const Excuses *excuses) {
    return excuses->count;
}

bool excuses_take(Excuses *excuses, Duty duty, Value item) {
    Excuse *slot = excuses->capacity > 0 ? slot_of(excuses, digest_of(duty, item)) : nullptr;
    return slot && slot->stored > 0 && slot->taken++ < slot->stored;
}

void excuses_restore(Excuses *excuses) {
    for (size_t place = 0; place < excuses->capacity; place++) {
        excuses->slots[place].taken = 0;
    }
}
