#include "shared/work/tray.h"
#include "shared/receipt/reject.h"
#include "shared/value/well_formed.h"

bool tray_fill(Tray *tray, GBytes *items, Error *error) {
    tray_release(tray);
    *tray = (Tray){g_ptr_array_new_with_free_func((GDestroyNotify)g_bytes_unref),
                   g_array_new(false, false, sizeof(Value)),
                   g_hash_table_new_full(nullptr, nullptr, nullptr, g_free),
                   g_hash_table_new(nullptr, nullptr), nullptr};
    g_ptr_array_add(tray->owned, items);
    size_t size = 0;
    const uint8_t *data = g_bytes_get_data(items, &size);
    for (size_t offset = 0; data && offset < size; offset += read_uint32(data + offset)) {
        if (size - offset < 5 || read_uint32(data + offset) < 5 ||
            read_uint32(data + offset) > size - offset) {
            return FAIL(error, ERROR_PERMANENT, "the chunk is damaged at byte %zu", offset);
        }
        Value item = value_document(data + offset);
        g_array_append_val(tray->items, item);
    }
    return true;
}

bool tray_fill_checked(Tray *tray, GBytes *items, Error *error) {
    bool filled = tray_fill(tray, items, error);
    for (guint index = 0; filled && index < tray->items->len; index++) {
        Value item = tray_item(tray, index);
        filled = document_is_readable(item.data, item.size) ||
                 FAIL(error, ERROR_PERMANENT, "item %u of the chunk is damaged, or has more than %d levels",
                      index + 1, CHECKED_LEVELS);
    }
    return filled;
}

bool tray_fill_records(Tray *tray, Records *records, Error *error) {
    bool filled = tray_fill(tray, records_documents(records), error);
    tray->records = records;
    return filled;
}

void tray_release(Tray *tray) {
    g_clear_pointer(&tray->records, records_destroy);
    g_clear_pointer(&tray->owned, g_ptr_array_unref);
    g_clear_pointer(&tray->items, g_array_unref);
    g_clear_pointer(&tray->faults, g_hash_table_unref);
    g_clear_pointer(&tray->gone, g_hash_table_unref);
}

void tray_blame(const Tray *tray, guint index, Error *error) {
    if (!tray->records) {
        item_blame(tray_item(tray, index), error);
        return;
    }
    g_autofree char *place = records_locate(tray->records, index);
    error_prefix(error, "%s", place);
}

const char *tray_fault(const Tray *tray, guint index) {
    return g_hash_table_size(tray->faults) ? g_hash_table_lookup(tray->faults, GUINT_TO_POINTER(index))
                                           : nullptr;
}

void tray_set_fault(Tray *tray, guint index, const char *message) {
    g_hash_table_insert(tray->faults, GUINT_TO_POINTER(index), g_strdup(message));
}

bool tray_is_gone(const Tray *tray, guint index) {
    return g_hash_table_size(tray->gone) && g_hash_table_contains(tray->gone, GUINT_TO_POINTER(index));
}

bool tray_refresh(Tray *tray, guint index, Value item) {
    if (value_missing(item)) {
        return g_hash_table_add(tray->gone, GUINT_TO_POINTER(index));
    }
    bool returned = g_hash_table_remove(tray->gone, GUINT_TO_POINTER(index));
    if (value_identical(item, tray_item(tray, index))) {
        return returned;
    }
    GBytes *copy = g_bytes_new(item.data, item.size);
    g_ptr_array_add(tray->owned, copy);
    g_array_index(tray->items, Value, index) = value_document(g_bytes_get_data(copy, nullptr));
    g_hash_table_remove(tray->faults, GUINT_TO_POINTER(index));
    return true;
}
