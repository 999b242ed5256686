// Cuts a range of a file into slabs.
#include "reader_node/input/input.h"

#include "reader_node/input/content.h"
#include "reader_node/input/fingerprint.h"
#include "shared/file/mark.h"

constexpr int64_t MAX_SLAB_RECORDS = 100'000;
// A document may repeat what the context holds: the columns' names, or the file's if its record is bad.
constexpr int64_t MAX_REPEATED_BYTES = 16 << 20;

struct Input {
    FileFormat format;
    bson_t *context;
    const char *name; // within the context, as is the layout
    Value layout;
    DiskFile *file;
    Content *content;

    Mark at;
    bson_t *to;
    size_t end_offset; // SIZE_MAX for the file's end
};

static bool open_content(Input *input, const FileInput *settings, const char *folder, Error *error) {
    input->file = disk_file_open(folder, input->name, error);
    if (input->file && fingerprint_check(value_of_bson(input->context), input->file, true, error)) {
        input->content = content_open(settings, input->file, error);
    }
    return input->content || FAIL_WITHIN(error, "%s", input->name);
}

Input *input_open(const FileInput *input, const char *folder, Value context, Range range, Error *error) {
    bson_t *copy = value_to_bson(context);
    Input *opened = g_new(Input, 1);
    *opened = (Input){.format = input->name.format,
                      .context = copy,
                      .name = value_text(value_field(value_of_bson(copy), "file")),
                      .layout = value_field(value_of_bson(copy), "layout")};
    if (!open_content(opened, input, folder, error) || !input_move_to(opened, range, error)) {
        g_clear_pointer(&opened, input_destroy);
    }
    return opened;
}

void input_destroy(Input *input) {
    g_clear_pointer(&input->content, content_destroy);
    g_clear_pointer(&input->file, disk_file_destroy);
    bson_destroy(input->context);
    bson_destroy(input->to);
    g_free(input);
}

bool input_move_to(Input *input, Range range, Error *error) {
    Value context = value_of_bson(input->context);
    Mark from = mark_at(range.from, context);
    input->end_offset = value_empty(range.to) ? SIZE_MAX : mark_at(range.to, context).offset;
    if (from.offset < input->at.offset || input->end_offset < from.offset) {
        return FAIL(error, ERROR_PERMANENT, "%s: the ranges to read are out of order", input->name);
    }
    if (!content_skip(input->content, from.offset - input->at.offset, error)) {
        return FAIL_WITHIN(error, "%s", input->name);
    }
    input->at = from;
    bson_destroy(input->to);
    input->to = value_to_bson(range.to);
    return true;
}

// Finds the slab's end, and whether the range ends there too. The view doubles until it holds one record,
// which keeps the time linear.
static bool find_end(Input *input, size_t most_bytes, int64_t most_records, Mark *end, bool *final,
                     Error *error) {
    const Decoder *decoder = decoder_of(input->format);
    size_t left = input->end_offset - input->at.offset;
    for (size_t size = most_bytes;; size = MIN(2 * size, MAX_RECORD_BYTES), most_records = 1) {
        Slab slab;
        if (!content_peek(input->content, MIN(size, left), &slab, error)) {
            return false;
        }
        *end = slab.size > 0 ? decoder->cut(input->layout, slab, most_records) : (Mark){};
        bool sees_all = slab.last || slab.size == left;
        // A record ends where the range does, though the decoder may need the next byte to tell.
        if (sees_all && end->offset == 0) {
            end->offset = slab.size;
        }
        *final = sees_all && end->offset == slab.size;
        if (*final || end->offset > 0) {
            return true;
        }
        if (size == MAX_RECORD_BYTES) {
            return FAIL(error, ERROR_PERMANENT, "the record does not end within the limit of %zu MiB: %s",
                        MAX_RECORD_BYTES >> 20, decoder->endless_record);
        }
    }
}

GBytes *input_take(Input *input, size_t most_bytes, int64_t most_records, bson_t **end, Error *error) {
    int64_t bearable = CLAMP(MAX_REPEATED_BYTES / input->context->len, 1, MAX_SLAB_RECORDS);
    Mark length;
    bool final;
    if (!find_end(input, CLAMP(most_bytes, 1, MAX_RECORD_BYTES),
                  most_records > 0 ? MIN(most_records, bearable) : bearable, &length, &final, error)) {
        g_autofree char *place = mark_describe(input->at, input->name, input->format);
        error_prefix(error, "%s", place);
        return nullptr;
    }
    input->at = mark_plus(input->at, length);
    *end = final ? bson_copy(input->to) : mark_position(input->at);
    return content_take(input->content, length.offset);
}

double input_progress(const Input *input) {
    return content_progress(input->content);
}
