// What is found out about each file before any is read.
#include "reader_node/input/content.h"
#include "reader_node/input/fingerprint.h"
#include "reader_node/input/input.h"
#include "shared/file/mark.h"

constexpr size_t HEAD_BYTES = 1 << 20;

static bool describe(bson_t *context, const FileInput *input, const DiskFile *file, bool fingerprint,
                     Error *error) {
    g_autoptr(Content) content = content_open(input, file, error);
    Slab head;
    if (!content || !content_peek(content, HEAD_BYTES, &head, error)) {
        return false;
    }
    Mark first = {};
    g_autoptr(bson_t) layout = decoder_of(input->name.format)->inspect(input, head, &first, error);
    // gzip's checksum comes last, and damaged records before it would be written by then.
    if (!layout || (fingerprint && !content_check_rest(content, error)) ||
        !fingerprint_append(context, file, fingerprint, error)) {
        return false;
    }
    g_autoptr(bson_t) position = mark_position(first);
    BSON_APPEND_DOCUMENT(context, "layout", layout);
    BSON_APPEND_DOCUMENT(context, "first", position);
    return true;
}

GPtrArray *input_survey(const FileInput *input, const char *folder, bool fingerprint, Error *error) {
    g_auto(GStrv) names = input_match(input, folder, error);
    if (!names) {
        return nullptr;
    }
    g_autoptr(GPtrArray) contexts = document_list_new();
    for (int64_t number = 0; names[number]; number++) {
        const char *name = names[number];
        bson_t *context =
            BCON_NEW("name", BCON_UTF8(name), "number", BCON_INT64(number), "file", BCON_UTF8(name));
        g_ptr_array_add(contexts, context);
        g_autoptr(DiskFile) file = disk_file_open(folder, name, error);
        if (!file || !describe(context, input, file, fingerprint, error)) {
            error_prefix(error, "%s", name);
            return nullptr;
        }
    }
    return g_steal_pointer(&contexts);
}

bool input_check_unchanged(const char *folder, Value context, Error *error) {
    const char *name = value_text(value_field(context, "file"));
    g_autoptr(DiskFile) file = disk_file_open(folder, name, error);
    if (file && fingerprint_check(context, file, false, error)) {
        return true;
    }
    error->kind = ERROR_USAGE;
    return FAIL_WITHIN(error, "%s", name);
}
