#include "shared/source/ties.h"

#include "shared/value/order.h"

constexpr size_t TIES_BYTES = 2 << 20;

void ties_release(Ties *ties) {
    buffer_release(&ties->documents);
    g_clear_pointer(&ties->offsets, g_array_unref);
}

void ties_clear(Ties *ties) {
    ties->documents.size = 0;
    ties->given = 0;
    if (ties->offsets && ties->offsets->len > 0) {
        g_array_set_size(ties->offsets, 0);
    }
}

// The first document has no entry in `offsets` until a second comes, since most values have one document.
bool ties_add(Ties *ties, Value document) {
    size_t offset = ties->documents.size;
    if (offset > 0) {
        if (offset + document.size > TIES_BYTES) {
            return false;
        }
        ties->offsets = ties->offsets ? ties->offsets : g_array_new(false, true, sizeof offset);
        g_array_set_size(ties->offsets, MAX(ties->offsets->len, 1));
        g_array_append_val(ties->offsets, offset);
    }
    buffer_append(&ties->documents, document.data, document.size);
    return true;
}

static int by_id(const void *left, const void *right, void *documents) {
    const uint8_t *data = documents;
    return value_compare(value_field(value_document(data + *(const size_t *)left), "_id"),
                         value_field(value_document(data + *(const size_t *)right), "_id"));
}

static guint listed(const Ties *ties) {
    return ties->offsets ? ties->offsets->len : 0;
}

void ties_sort(Ties *ties) {
    if (listed(ties) > 0) {
        g_array_sort_with_data(ties->offsets, by_id, ties->documents.data);
    }
}

Value ties_take(Ties *ties) {
    if (ties->given < listed(ties)) {
        return value_document(ties->documents.data + g_array_index(ties->offsets, size_t, ties->given++));
    }
    if (ties->given > 0 || ties->documents.size == 0) {
        return (Value){};
    }
    ties->given++;
    return value_document(ties->documents.data);
}
