#include "shared/source/carried.h"

typedef struct {
    Source base;
    const uint8_t *data;
    size_t size;
    size_t offset;
    int64_t to_skip;
} Carried;

static bool next(Source *self, Value *item, Error *error) {
    Carried *carried = (Carried *)self;
    while (carried->offset < carried->size) {
        const uint8_t *start = carried->data + carried->offset;
        size_t left = carried->size - carried->offset;
        if (left < 5 || read_uint32(start) < 5 || read_uint32(start) > left) {
            return FAIL(error, ERROR_PERMANENT, "the chunk is damaged at byte %zu", carried->offset);
        }
        carried->offset += read_uint32(start);
        if (carried->to_skip-- <= 0) {
            *item = value_document(start);
            return true;
        }
    }
    *item = (Value){};
    return true;
}

static void destroy(Source *self) {
    g_free(self);
}

Source *carried_open(GBytes *items, int64_t skipped) {
    Carried *carried = g_new(Carried, 1);
    *carried = (Carried){.base = {next, destroy}, .to_skip = skipped};
    carried->data = g_bytes_get_data(items, &carried->size);
    return &carried->base;
}
