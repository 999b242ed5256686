#include "shared/file/json/frame.h"

#include "shared/file/json/syntax.h"

static const int8_t DEEPER[256] = {['{'] = 1, ['['] = 1, ['}'] = -1, [']'] = -1};

int64_t json_count_lines(const char *start, const char *end) {
    int64_t lines = 0;
    for (; (start = memchr(start, '\n', (size_t)(end - start))); start++) {
        lines++;
    }
    return lines;
}

static const char *trim_end(const char *start, const char *end) {
    while (end > start && json_is_space(end[-1])) {
        end--;
    }
    return end;
}

static Frame frame_line(const char *start, const char *end) {
    const char *feed = memchr(start, '\n', (size_t)(end - start));
    return feed ? (Frame){trim_end(start, feed), feed + 1, 1, FRAME_WHOLE}
                : (Frame){trim_end(start, end), end, 0, FRAME_AT_END};
}

// Whether the line after `feed` starts with a `{` that no valid document could have there.
static bool starts_anew(const char *start, const char *feed, const char *end, bool quoted) {
    return end - feed > 1 && feed[1] == '{' && (quoted || !strchr("[,:", trim_end(start, feed)[-1]));
}

// Past the bracket that closes the one at `start`, else nullptr. With `resume`, a broken document ends before
// the next one.
static const char *skip_container(const char *start, const char *end, bool resume) {
    int64_t depth = 0;
    int64_t outside = -1; // all bits, or none within quotes: a branch on each quote would be mispredicted
    for (const char *at = start; at < end; at++) {
        uint8_t byte = (uint8_t)*at;
        outside ^= -(int64_t)(byte == '"');
        depth += DEEPER[byte] & outside;
        if (depth == 0) {
            return at + 1;
        }
        if (byte == '\\') {
            at += !outside && end - at > 1 && at[1] != '\n';
        } else if (byte == '\n' && resume && starts_anew(start, at, end, !outside)) {
            return at;
        }
    }
    return nullptr;
}

// Past the closing quote, else nullptr.
static const char *skip_string(const char *start, const char *end) {
    for (const char *at = start + 1; at < end; at++) {
        if (*at == '"') {
            return at + 1;
        }
        at += *at == '\\' && end - at > 1;
    }
    return nullptr;
}

static Frame framed(const char *start, const char *text_end, const char *next, FrameEnd end) {
    return (Frame){trim_end(start, text_end), next, json_count_lines(start, next), end};
}

static Frame frame_element(const char *start, const char *end) {
    const char *at = start;
    while (at && at < end && *at != ',' && *at != ']') {
        if (*at == '{' || *at == '[') {
            at = skip_container(at, end, false);
        } else {
            at = *at == '"' ? skip_string(at, end) : at + 1;
        }
    }
    if (!at || at == end) {
        return framed(start, end, end, FRAME_OPEN);
    }
    const char *next = *at == ',' ? json_skip_space(at + 1, end) : at;
    // The comma of an element that is left out is its text.
    const char *text_end = at + (at == start && *at == ',');
    if (next == end || *next != ']') {
        return framed(start, text_end, next, next == end ? FRAME_AWAITING : FRAME_WHOLE);
    }
    return framed(start, text_end, end, json_skip_space(next + 1, end) == end ? FRAME_AT_END : FRAME_TRAILED);
}

// Text between documents is a record of its own, up to the next `{` or the end of its line.
static Frame frame_document(const char *start, const char *end) {
    const char *at = start;
    if (*start == '{' || *start == '[') {
        at = skip_container(start, end, true);
    } else {
        while (at < end && *at != '{' && *at != '\n') {
            at++;
        }
    }
    if (!at) {
        return framed(start, end, end, FRAME_OPEN);
    }
    const char *next = json_skip_space(at, end);
    return framed(start, at, next, next == end ? FRAME_AT_END : FRAME_WHOLE);
}

Frame json_frame(JsonShape shape, const char *start, const char *end) {
    if (shape == SHAPE_LINES) {
        return frame_line(start, end);
    }
    return shape == SHAPE_ARRAY ? frame_element(start, end) : frame_document(start, end);
}
