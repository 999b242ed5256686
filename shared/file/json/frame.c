#include "shared/file/json/frame.h"

#include "shared/file/json/syntax.h"

static const int8_t DEEPER[256] = {['{'] = 1, ['['] = 1, ['}'] = -1, [']'] = -1};

int64_t json_count_lines(const char *start, const char *end) {
    int64_t lines = 0;
    for (const char *feed; (feed = memchr(start, '\n', (size_t)(end - start))); start = feed + 1) {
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

// The top bit of each byte that is zero.
static inline uint64_t zero_bytes(uint64_t word) {
    return ~(((word & ~TOP_BITS) + ~TOP_BITS) | word) & TOP_BITS;
}

// The next bracket or backslash, or line feed if asked for; else `end`. Quotes are too many to stop at, so
// they only turn `*quoted`.
static inline const char *skip_to_structure(const char *at, const char *end, bool feeds, bool *quoted) {
    uint64_t quotes = 0;
    uint64_t stops = 0;
    for (; !stops && end - at >= 8; at += stops ? __builtin_ctzll(stops) / 8 : 8) {
        uint64_t word = read_uint64((const uint8_t *)at);
        // `[`, `\` and `]` are `{`, `|` and `}` but for one bit.
        uint64_t folded = (word | (EACH_BYTE * 0x20)) & ~TOP_BITS;
        stops =
            (folded + (EACH_BYTE * (0x80 - '{'))) & ~(folded + (EACH_BYTE * (0x80 - '~'))) & ~word & TOP_BITS;
        stops |= feeds ? zero_bytes(word ^ (EACH_BYTE * '\n')) : 0;
        quotes ^= zero_bytes(word ^ (EACH_BYTE * '"')) & (stops ^ (stops - 1));
    }
    *quoted ^= __builtin_parityll(quotes);
    for (; !stops && at < end && !DEEPER[(uint8_t)*at] && *at != '\\' && *at != '\n'; at++) {
        *quoted ^= *at == '"';
    }
    return at;
}

// Past the bracket that closes the one at `start`, else nullptr. With `resume`, a broken document ends before
// the next one.
static inline const char *skip_container(const char *start, const char *end, bool resume) {
    int64_t depth = 1;
    bool quoted = false;
    for (const char *at = start + 1; (at = skip_to_structure(at, end, resume, &quoted)) < end; at++) {
        depth += quoted ? 0 : DEEPER[(uint8_t)*at];
        if (depth == 0) {
            return at + 1;
        }
        if (*at == '\\') {
            at += quoted && end - at > 1 && at[1] != '\n';
        } else if (*at == '\n' && resume && starts_anew(start, at, end, quoted)) {
            return at;
        }
    }
    return nullptr;
}

// Past the closing quote, else `end`.
static const char *skip_string(const char *start, const char *end) {
    for (const char *at = start + 1; at < end; at++) {
        if (*at == '"') {
            return at + 1;
        }
        at += *at == '\\' && end - at > 1;
    }
    return end;
}

static Frame framed(const char *start, const char *text_end, const char *next, FrameEnd end) {
    return (Frame){trim_end(start, text_end), next, json_count_lines(start, next), end};
}

static Frame frame_element(const char *start, const char *end) {
    const char *at = start;
    while (at < end && *at != ',' && *at != ']') {
        if (*at == '{' || *at == '[') {
            const char *past = skip_container(at, end, false);
            at = past ? past : end;
        } else {
            at = *at == '"' ? skip_string(at, end) : at + 1;
        }
    }
    if (at == end) {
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

// Text between documents is a record of its own. It may be the rest of a broken document, so only a `{` that
// starts a line ends it.
static const char *skip_stray_text(const char *start, const char *end) {
    const char *feed = memmem(start, (size_t)(end - start), "\n{", 2);
    return feed ? feed : end;
}

static Frame frame_document(const char *start, const char *end) {
    bool bracketed = *start == '{' || *start == '[';
    const char *at = bracketed ? skip_container(start, end, true) : skip_stray_text(start, end);
    if (bracketed && !at) {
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
