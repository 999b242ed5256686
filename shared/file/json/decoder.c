#include "shared/file/decoder.h"

#include "shared/file/json/frame.h"
#include "shared/file/json/parser.h"
#include "shared/file/json/syntax.h"

static const char *const SHAPE_NAMES[] = {
    [SHAPE_LINES] = "lines", [SHAPE_ARRAY] = "array", [SHAPE_SEQUENCE] = "sequence"};

// The records at a file's start, when it is taken as a sequence.
typedef struct {
    int alone;    // valid, and the last on their line
    int crowded;  // valid, and followed on their line by another
    int spanning; // valid, and on several lines
    int broken;
    bool indented; // the first goes on as a document over several lines does
} Census;

static Census take_census(const char *start, const char *end) {
    constexpr int MOST_RECORDS = 1000;
    g_auto(JsonParser) parser = {};
    Census census = {};
    for (int index = 0; start < end && index < MOST_RECORDS; index++) {
        Frame frame = json_frame(SHAPE_SEQUENCE, start, end);
        const char *feed = memchr(start, '\n', (size_t)(frame.text_end - start));
        census.indented |= index == 0 && feed && (feed[1] == ' ' || feed[1] == '\t' || feed[1] == '"');
        if (value_missing(json_parse(&parser, start, frame.text_end))) {
            census.broken += frame.end != FRAME_OPEN;
        } else if (feed) {
            census.spanning++;
        } else if (frame.lines == 0 && frame.next < end && *frame.next == '{') {
            census.crowded++;
        } else {
            census.alone++;
        }
        start = frame.next;
    }
    return census;
}

static int count_valid(Census census) {
    return census.alone + census.crowded + census.spanning;
}

// A few broken lines must not keep a file from being JSON Lines, where they do the least harm.
static bool is_sequence(Census census) {
    if (count_valid(census) == 0) {
        return census.indented;
    }
    return census.spanning + census.crowded >= census.alone || (census.spanning > 0 && census.broken == 0);
}

static JsonShape guess_shape(const char *start, const char *end, Census census) {
    if (*start == '[') {
        // JSON Lines may start with a line such as `[info] connected`.
        const char *inside = json_skip_space(start + 1, end);
        if (inside == end || *inside == '{' || *inside == ']' || census.alone == 0) {
            return SHAPE_ARRAY;
        }
    }
    return is_sequence(census) ? SHAPE_SEQUENCE : SHAPE_LINES;
}

static bson_t *inspect(const FileInput *, Slab head, Mark *first, Error *error) {
    const char *end = head.data + head.size;
    const char *start = json_skip_space(head.data, end);
    Census census = take_census(start, end);
    JsonShape shape = start < end ? guess_shape(start, end, census) : SHAPE_LINES;
    if (shape == SHAPE_ARRAY) {
        start = json_skip_space(start + 1, end);
        if (start == end && head.last) {
            error_set(error, ERROR_PERMANENT, nullptr, "the file ends right after its `[`; it was cut short");
            return nullptr;
        }
    } else if (start < end && !memchr(start, '{', (size_t)(end - start))) {
        error_set(error, ERROR_PERMANENT, nullptr,
                  "it holds no JSON documents, which start with `{`; if it is CSV or BSON, set `format`");
        return nullptr;
    } else if (start < end && *start != '{' && count_valid(census) == 0 &&
               memmem(start, (size_t)(end - start), "\n[", 2)) {
        error_set(error, ERROR_PERMANENT, nullptr,
                  "other text, such as a comment or a title, stands before its array; remove it");
        return nullptr;
    }
    *first = shape == SHAPE_LINES
                 ? (Mark){}
                 : (Mark){.offset = (size_t)(start - head.data), .lines = json_count_lines(head.data, start)};
    return BCON_NEW("shape", BCON_UTF8(SHAPE_NAMES[shape]), "has_id", BCON_BOOL(true));
}

static JsonShape shape_of(Value layout) {
    const char *name = value_text(value_field(layout, "shape"));
    if (g_strcmp0(name, SHAPE_NAMES[SHAPE_ARRAY]) == 0) {
        return SHAPE_ARRAY;
    }
    return g_strcmp0(name, SHAPE_NAMES[SHAPE_SEQUENCE]) == 0 ? SHAPE_SEQUENCE : SHAPE_LINES;
}

static Mark past(Mark mark, Slab slab, Frame frame) {
    return (Mark){(size_t)(frame.next - slab.data), mark.lines + frame.lines, mark.records + 1};
}

static Mark cut(Value layout, Slab slab, int64_t most_records) {
    JsonShape shape = shape_of(layout);
    Mark mark = {};
    while (mark.offset < slab.size && mark.records < most_records) {
        Frame frame = json_frame(shape, slab.data + mark.offset, slab.data + slab.size);
        if (frame.end != FRAME_WHOLE && !slab.last) {
            break;
        }
        mark = past(mark, slab, frame);
    }
    return mark;
}

// A slab does not know what stands before it on its first line, so there the column counts from the record.
static void report(const JsonParser *parser, JsonShape shape, const char *start, Mark mark,
                   const RecordSink *sink) {
    const char *feed = memrchr(start, '\n', (size_t)(parser->rest - start));
    size_t characters = 1;
    for (const char *at = feed ? feed + 1 : start; at < parser->rest; at++) {
        characters += (*at & 0xC0) != 0x80;
    }
    g_autofree char *column =
        g_strdup_printf("%zu%s", characters, feed || shape == SHAPE_LINES ? "" : " of the record");
    sink->bad(sink->context, mark, (size_t)(parser->end - start), json_count_lines(start, parser->rest),
              column, parser->reason);
}

static bool check_file_end(JsonShape shape, FrameEnd end, Error *error) {
    if (end == FRAME_TRAILED) {
        return FAIL(error, ERROR_PERMANENT,
                    "other text follows the `]` after this record; a file holds one array of documents, or "
                    "documents with no array around them");
    }
    return end == FRAME_WHOLE || end == FRAME_AT_END ||
           FAIL(error, ERROR_PERMANENT,
                "the file ends before its %s does: it was cut short, or this record leaves a quote or a "
                "bracket open",
                shape == SHAPE_ARRAY ? "array" : "last document");
}

static bool parse(const FileInput *, Value layout, Slab slab, const RecordSink *sink, Mark *failed_at,
                  Error *error) {
    JsonShape shape = shape_of(layout);
    g_auto(JsonParser) parser = {};
    for (Mark mark = {}; mark.offset < slab.size;) {
        const char *start = slab.data + mark.offset;
        Frame frame = json_frame(shape, start, slab.data + slab.size);
        if (slab.last && !check_file_end(shape, frame.end, error)) {
            *failed_at = mark;
            return false;
        }
        if (frame.text_end > start) {
            Value document = json_parse(&parser, start, frame.text_end);
            if (value_missing(document)) {
                report(&parser, shape, start, mark, sink);
            } else {
                sink->good(sink->context, mark, document);
            }
        }
        mark = past(mark, slab, frame);
    }
    return true;
}

const Decoder JSON_DECODER = {
    .inspect = inspect,
    .cut = cut,
    .parse = parse,
    .endless_record = "a quote or a bracket is probably not closed, or other text follows the array",
};
