#include "tests/fuzz/reading.h"

#include "shared/file/mark.h"
#include "shared/file/records.h"
#include "shared/value/well_formed.h"
#include "tests/fuzz/target.h"
#include "tests/support/testing.h"

void reading_release(Reading *reading) {
    g_byte_array_unref(reading->documents);
    g_string_free(reading->faults, true);
}

// A copy, so that the sanitizer sees a read past its end.
static GBytes *copy_part(GBytes *file, size_t offset, size_t size) {
    return g_bytes_new(size ? (const char *)g_bytes_get_data(file, nullptr) + offset : "", size);
}

static Slab slab_of(GBytes *bytes, bool last) {
    size_t size = g_bytes_get_size(bytes);
    return (Slab){size ? g_bytes_get_data(bytes, nullptr) : "", size, last};
}

static Mark cut_next(const Decoder *decoder, Value layout, GBytes *file, size_t offset, size_t view,
                     int64_t most_records) {
    size_t left = g_bytes_get_size(file) - offset;
    for (; left > 0; view *= 2) {
        g_autoptr(GBytes) seen = copy_part(file, offset, MIN(view, left));
        Mark end = decoder->cut(layout, slab_of(seen, view >= left), most_records);
        REQUIRE(end.offset <= MIN(view, left));
        if (end.offset > 0 || view >= left) {
            end.offset = end.offset ? end.offset : left;
            return end;
        }
    }
    return (Mark){};
}

static void take_records(Reading *reading, const Records *records, Mark from, Mark to, bool last) {
    g_autoptr(GBytes) documents = records_documents(records);
    size_t size = 0;
    const uint8_t *bytes = g_bytes_get_data(documents, &size);
    for (size_t offset = 0, index = 0; offset < size; offset += read_uint32(bytes + offset), index++) {
        REQUIRE(document_is_well_formed(bytes + offset, read_uint32(bytes + offset), CHECKED_LEVELS));
        g_autoptr(bson_t) position = records_position(records, (guint)index);
        Mark mark = mark_at(value_of_bson(position), (Value){});
        REQUIRE(mark.offset >= from.offset && mark.offset <= to.offset);
        REQUIRE(mark.records >= from.records && (last || mark.records < to.records));
        from.records = mark.records + 1;
        g_autofree char *place = records_locate(records, (guint)index);
        const char *fault = records_fault(records, (guint)index);
        if (fault) {
            g_string_append_printf(reading->faults, "%s: %s\n", place, fault);
        }
        reading->count++;
    }
    g_byte_array_append(reading->documents, bytes, (guint)size);
}

Reading read_in_slabs(const char *read, GBytes *file, size_t view, int64_t most_records) {
    Reading reading = {g_byte_array_new(), g_string_new(""), .failed = true};
    g_autoptr(bson_t) section = json("{%s}", read);
    FileInput input = {};
    Error error = {};
    REQUIRE(file_input_read(value_of_bson(section), &input, &error));
    const Decoder *decoder = decoder_of(input.name.format);
    Mark at = {};
    g_autoptr(bson_t) layout = decoder->inspect(&input, slab_of(file, true), &at, &error);
    if (!layout) {
        require_explained(&error);
        return reading;
    }
    REQUIRE(at.offset <= g_bytes_get_size(file));
    g_autoptr(bson_t) context = BCON_NEW("file", BCON_UTF8(input.name.path), "layout", BCON_DOCUMENT(layout));
    for (bool last = false; !last;) {
        Mark end =
            mark_plus(at, cut_next(decoder, value_of_bson(layout), file, at.offset, view, most_records));
        last = end.offset == g_bytes_get_size(file);
        g_autoptr(bson_t) from = mark_position(at);
        g_autoptr(bson_t) to = last ? bson_new() : mark_position(end);
        g_autoptr(GBytes) slab = copy_part(file, at.offset, end.offset - at.offset);
        g_autoptr(Records) records =
            records_parse(&input, value_of_bson(context), (Range){value_of_bson(from), value_of_bson(to)},
                          slab, "", &error);
        if (!records) {
            require_explained(&error);
            return reading;
        }
        take_records(&reading, records, at, end, last);
        at = end;
    }
    reading.failed = false;
    return reading;
}
