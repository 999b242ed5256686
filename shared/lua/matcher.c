#include "shared/lua/matcher.h"

constexpr int MAX_CHOICES = 200;

static bool in_class(char character, char name) {
    static const guint16 CLASSES['z' + 1] = {
        ['a'] = G_ASCII_ALPHA, ['c'] = G_ASCII_CNTRL, ['d'] = G_ASCII_DIGIT, ['g'] = G_ASCII_GRAPH,
        ['l'] = G_ASCII_LOWER, ['p'] = G_ASCII_PUNCT, ['s'] = G_ASCII_SPACE, ['u'] = G_ASCII_UPPER,
        ['w'] = G_ASCII_ALNUM, ['x'] = G_ASCII_XDIGIT};
    // The manual has dropped `%z`, but Lua still takes it.
    if (g_ascii_tolower(name) == 'z') {
        return (character == '\0') != g_ascii_isupper(name);
    }
    guint16 class = g_ascii_isalpha(name) ? CLASSES[name | ' '] : 0;
    if (!class) {
        return character == name;
    }
    // GLib does not count the vertical tab as a space.
    bool member = (g_ascii_table[(guchar)character] & class) || (class == G_ASCII_SPACE && character == '\v');
    return member != g_ascii_isupper(name);
}

static bool in_set(char character, const char *opening, const char *closing) {
    bool negated = opening[1] == '^';
    bool member = false;
    for (const char *part = opening + 1 + negated; !member && part < closing; part++) {
        if (*part == '%') {
            member = in_class(character, *++part);
        } else if (part[1] == '-' && part + 2 < closing) {
            member = (guchar)character >= (guchar)part[0] && (guchar)character <= (guchar)part[2];
            part += 2;
        } else {
            member = character == *part;
        }
    }
    return member != negated;
}

// An atom matches one character: it is that character, a dot, a class or a set.
static const char *atom_end(const Matcher *matcher, const char *atom) {
    if (*atom != '[') {
        if (*atom == '%' && atom + 1 == matcher->pattern_end) {
            script_fail(matcher->lua, "malformed pattern (ends with '%%')");
        }
        return atom + 1 + (*atom == '%');
    }
    const char *first = atom + 1 + (atom[1] == '^');
    for (const char *part = first; part < matcher->pattern_end; part += 1 + (*part == '%')) {
        if (*part == ']' && part > first) {
            sandbox_spend(matcher->lua, (uint64_t)(part - atom) / 8);
            return part + 1;
        }
    }
    script_fail(matcher->lua, "malformed pattern (missing ']')");
}

static bool atom_takes(const Matcher *matcher, const char *at, const char *atom, const char *end) {
    sandbox_spend(matcher->lua, 1 + ((uint64_t)(end - atom) / 8));
    if (at == matcher->subject_end) {
        return false;
    }
    return *atom == '%'   ? in_class(*at, atom[1])
           : *atom == '[' ? in_set(*at, atom, end - 1)
                          : *atom == '.' || *atom == *at;
}

static const char *past_balanced(const Matcher *matcher, const char *at, const char *pair) {
    if (matcher->pattern_end - pair < 2) {
        script_fail(matcher->lua, "malformed pattern (missing arguments to '%%b')");
    }
    if (at == matcher->subject_end || *at != pair[0]) {
        return nullptr;
    }
    for (size_t open = 1; ++at < matcher->subject_end;) {
        sandbox_spend(matcher->lua, 1);
        open = *at == pair[1] ? open - 1 : open + (*at == pair[0]);
        if (open == 0) {
            return at + 1;
        }
    }
    return nullptr;
}

static const char *past_repetition(const Matcher *matcher, const char *at, int number) {
    if (number < 1 || number > matcher->capture_count || !matcher->captures[number - 1].end) {
        script_fail(matcher->lua, "invalid capture index %%%d in pattern", number);
    }
    const Capture *capture = &matcher->captures[number - 1];
    size_t length = (size_t)(capture->end - capture->start);
    sandbox_spend(matcher->lua, 1 + (length / 64));
    bool same = !capture->is_position && length <= (size_t)(matcher->subject_end - at) &&
                memcmp(capture->start, at, length) == 0;
    return same ? at + length : nullptr;
}

// `%b`, `%f` or `%1`, past which it moves `rest`.
static const char *past_special(const Matcher *matcher, const char *at, const char **rest) {
    char name = (*rest)[1];
    const char *operand = *rest + 2;
    if (name == 'b') {
        at = past_balanced(matcher, at, operand);
        *rest = operand + 2;
        return at;
    }
    if (name != 'f') {
        *rest = operand;
        return past_repetition(matcher, at, name - '0');
    }
    if (*operand != '[') {
        script_fail(matcher->lua, "missing '[' after '%%f' in pattern");
    }
    *rest = atom_end(matcher, operand);
    bool was_inside = in_set(at > matcher->subject ? at[-1] : '\0', operand, *rest - 1);
    return !was_inside && in_set(*at, operand, *rest - 1) ? at : nullptr;
}

static const char *match_rest(Matcher *matcher, const char *at, const char *rest, int choices);

static const char *open_capture(Matcher *matcher, const char *at, const char *rest, int choices) {
    if (matcher->capture_count == MAX_CAPTURES) {
        script_fail(matcher->lua, "too many captures");
    }
    bool is_position = *rest == ')';
    matcher->captures[matcher->capture_count++] = (Capture){at, is_position ? at : nullptr, is_position};
    const char *end = match_rest(matcher, at, rest + is_position, choices);
    matcher->capture_count -= !end;
    return end;
}

static const char *close_capture(Matcher *matcher, const char *at, const char *rest, int choices) {
    for (int index = matcher->capture_count - 1; index >= 0; index--) {
        Capture *capture = &matcher->captures[index];
        if (!capture->end) {
            capture->end = at;
            const char *end = match_rest(matcher, at, rest, choices);
            capture->end = end ? at : nullptr;
            return end;
        }
    }
    script_fail(matcher->lua, "invalid pattern capture");
}

static const char *match_repeated(Matcher *matcher, const char *at, const char *atom, const char *quantifier,
                                  int choices) {
    const char *end = nullptr;
    if (*quantifier == '-') {
        while (!(end = match_rest(matcher, at, quantifier + 1, choices)) &&
               atom_takes(matcher, at, atom, quantifier)) {
            at++;
        }
        return end;
    }
    ptrdiff_t count = 0;
    while ((*quantifier != '?' || count == 0) && atom_takes(matcher, at + count, atom, quantifier)) {
        count++;
    }
    for (; !end && count >= (*quantifier == '+'); count--) {
        end = match_rest(matcher, at + count, quantifier + 1, choices);
    }
    return end;
}

static const char *match_rest(Matcher *matcher, const char *at, const char *rest, int choices) {
    if (++choices > MAX_CHOICES) {
        script_fail(matcher->lua, "pattern too complex");
    }
    while (at && rest < matcher->pattern_end) {
        if (*rest == '(' || *rest == ')') {
            return (*rest == '(' ? open_capture : close_capture)(matcher, at, rest + 1, choices);
        }
        if (*rest == '$' && rest + 1 == matcher->pattern_end) {
            return at == matcher->subject_end ? at : nullptr;
        }
        if (*rest == '%' && (rest[1] == 'b' || rest[1] == 'f' || g_ascii_isdigit(rest[1]))) {
            sandbox_spend(matcher->lua, 1);
            at = past_special(matcher, at, &rest);
            continue;
        }
        const char *end = atom_end(matcher, rest);
        if (*end == '*' || *end == '+' || *end == '-' || *end == '?') {
            return match_repeated(matcher, at, rest, end, choices);
        }
        at = atom_takes(matcher, at, rest, end) ? at + 1 : nullptr;
        rest = end;
    }
    return at;
}

const char *matcher_try(Matcher *matcher, const char *at) {
    matcher->capture_count = 0;
    return match_rest(matcher, at, matcher->pattern, 0);
}
