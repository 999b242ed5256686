#include "reader_node/input/fingerprint.h"

bool fingerprint_append(bson_t *context, const DiskFile *file, bool with_hash, Error *error) {
    BSON_APPEND_INT64(context, "size", (int64_t)disk_file_size(file));
    BSON_APPEND_INT64(context, "modified", disk_file_modified(file));
    if (!with_hash) {
        return true;
    }
    g_autofree char *hash = disk_file_hash(file, error);
    return hash && BSON_APPEND_UTF8(context, "hash", hash);
}

static bool fail_as_changed(const char *how, Error *error) {
    return FAIL(error, ERROR_PERMANENT,
                "the file has changed since the step began (%s); put the original back to resume, or start "
                "afresh with --again",
                how);
}

bool fingerprint_check(Value context, const DiskFile *file, bool trust_time, Error *error) {
    size_t size = (size_t)value_integer(value_field(context, "size"));
    if (size != disk_file_size(file)) {
        g_autofree char *how = g_strdup_printf("it had %zu bytes and has %zu", size, disk_file_size(file));
        return fail_as_changed(how, error);
    }
    const char *expected = value_text(value_field(context, "hash"));
    bool same_time = value_integer(value_field(context, "modified")) == disk_file_modified(file);
    if (!expected || (trust_time && same_time)) {
        return same_time || fail_as_changed("it was written to", error);
    }
    g_autofree char *hash = disk_file_hash(file, error);
    return hash &&
           (strcmp(hash, expected) == 0 || fail_as_changed("its size is the same, its bytes are not", error));
}
