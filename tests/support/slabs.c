#include "tests/support/slabs.h"

#include "shared/file/records.h"
#include "tests/support/files.h"

#define ZLIB_CONST
#include <zlib.h>

int shelf_set_up(void **state) {
    Shelf *shelf = g_new0(Shelf, 1);
    shelf->folder = scratch_new();
    *state = shelf;
    return 0;
}

static void forget_choice(Shelf *shelf) {
    g_clear_pointer(&shelf->read, bson_destroy);
    g_clear_pointer(&shelf->contexts, g_ptr_array_unref);
    shelf->input = (FileInput){};
    shelf->error = (Error){};
}

int shelf_tear_down(void **state) {
    Shelf *shelf = *state;
    forget_choice(shelf);
    scratch_remove(shelf->folder);
    g_free(shelf);
    return 0;
}

void shelf_put(const Shelf *shelf, const char *name, const void *bytes, size_t size) {
    g_autofree char *path = g_build_filename(shelf->folder, name, nullptr);
    g_autofree char *parent = g_path_get_dirname(path);
    assert_int_equal(g_mkdir_with_parents(parent, 0700), 0);
    // In place, as an editor may. This GLib's own way to do that leaves a longer file's end.
    FILE *file = fopen(path, "w");
    assert_true(file && fwrite(bytes, 1, size, file) == size);
    assert_true(file && fclose(file) == 0);
}

void gzip_append(GString *packed, const char *bytes, size_t size) {
    z_stream stream = {.next_in = (const Bytef *)bytes, .avail_in = (uInt)size};
    assert_int_equal(deflateInit2(&stream, 1, Z_DEFLATED, MAX_WBITS + 16, 8, Z_DEFAULT_STRATEGY), Z_OK);
    size_t start = packed->len;
    stream.avail_out = (uInt)deflateBound(&stream, size);
    stream.next_out = (Bytef *)g_string_set_size(packed, start + stream.avail_out)->str + start;
    assert_int_equal(deflate(&stream, Z_FINISH), Z_STREAM_END);
    g_string_truncate(packed, start + stream.total_out);
    deflateEnd(&stream);
}

void shelf_choose(Shelf *shelf, const char *fields) {
    forget_choice(shelf);
    shelf->read = json("{%s}", fields);
    assert_true(file_input_read(value_of_bson(shelf->read), &shelf->input, &shelf->error));
}

static bool survey(Shelf *shelf, const char *fields) {
    shelf_choose(shelf, fields);
    shelf->contexts = input_survey(&shelf->input, shelf->folder, true, &shelf->error);
    return shelf->contexts != nullptr;
}

static Value first_context(const Shelf *shelf) {
    return value_of_bson(shelf->contexts->pdata[0]);
}

Value shelf_survey(Shelf *shelf, const char *fields) {
    if (!survey(shelf, fields)) {
        fail_msg("%s", shelf->error.message);
        abort();
    }
    return first_context(shelf);
}

static void list_records(const Records *records, GString *listing) {
    g_autoptr(GBytes) documents = records_documents(records);
    size_t size = 0;
    const uint8_t *bytes = g_bytes_get_data(documents, &size);
    guint index = 0;
    for (size_t offset = 0; offset < size; offset += read_uint32(bytes + offset), index++) {
        g_autofree char *place = records_locate(records, index);
        g_autofree char *text = value_json(value_document(bytes + offset));
        const char *fault = records_fault(records, index);
        g_string_append_printf(listing, "%s: %s %s\n", place, fault ? fault : "good", text);
    }
}

bool shelf_take(Shelf *shelf, Input *input, bson_t **at, size_t most_bytes, int64_t most_records,
                GString *listing) {
    bson_t *end = nullptr;
    g_autoptr(GBytes) slab = input_take(input, most_bytes, most_records, &end, &shelf->error);
    if (!slab) {
        return false;
    }
    g_autoptr(bson_t) start = *at;
    *at = end;
    g_autoptr(Records) records =
        records_parse(&shelf->input, first_context(shelf), (Range){value_of_bson(start), value_of_bson(end)},
                      slab, "seed", &shelf->error);
    if (records) {
        list_records(records, listing);
    }
    return records != nullptr;
}

char *shelf_list(Shelf *shelf, const char *fields) {
    g_autoptr(Input) input = survey(shelf, fields)
                                 ? input_open(&shelf->input, shelf->folder, first_context(shelf),
                                              (Range){POSITION_OPEN, POSITION_OPEN}, &shelf->error)
                                 : nullptr;
    g_autoptr(GString) listing = g_string_new("");
    g_autoptr(bson_t) at = bson_new();
    do {
        if (!input || !shelf_take(shelf, input, &at, 1 << 20, 0, listing)) {
            return nullptr;
        }
    } while (!bson_empty(at));
    assert_true(input_progress(input) == 1);
    return g_strdup(listing->str);
}

void assert_unreadable(Shelf *shelf, const char *fields, const char *part) {
    g_autofree char *listing = shelf_list(shelf, fields);
    assert_string_equal(listing ? listing : "refused", "refused");
    assert_contains(shelf->error.message, part);
    assert_int_equal(shelf->error.kind, ERROR_PERMANENT);
}
