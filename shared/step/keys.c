#include "shared/step/keys.h"

#include "shared/base/spelling.h"
#include "shared/value/order.h"

constexpr long MAX_NAME_CHARACTERS = 100;

bool vocabulary_find(const Vocabulary *vocabulary, const char *word, const void *at, size_t *index,
                     Error *error) {
    for (size_t i = 0; vocabulary->known[i]; i++) {
        if (g_str_equal(vocabulary->known[i], word)) {
            if (index) {
                *index = i;
            }
            return true;
        }
    }
    g_autofree char *hint = spelling_hint(word, vocabulary->known);
    return FAIL_AT(error, at, "unknown %s `%.100s`; %s", vocabulary->what, word, hint);
}

bool keys_check(Value mapping, const Vocabulary *keys, Error *error) {
    FOR_EACH_FIELD (field, mapping) {
        if (!vocabulary_find(keys, field.name, field.name, nullptr, error)) {
            return false;
        }
    }
    return true;
}

const void *key_place(Value mapping, const char *key) {
    FOR_EACH_FIELD (field, mapping) {
        if (g_str_equal(field.name, key)) {
            return field.name;
        }
    }
    return mapping.data;
}

bool key_require(Value mapping, const char *key, const char *example, Error *error) {
    return !value_missing(value_field(mapping, key)) ||
           FAIL_AT(error, mapping.data, "`%s` is missing; add it, as in `%s: %s`", key, key, example);
}

static const char *describe_type(bson_type_t type) {
    switch (type) {
    case BSON_TYPE_DOCUMENT:
        return "a mapping; write `key: value` pairs below it, indented, or in braces";
    case BSON_TYPE_ARRAY:
        return "a list; start each entry with `- `, or put them in brackets";
    case BSON_TYPE_BOOL:
        return "a bool; write true or false";
    default:
        return "text; put it in quotes";
    }
}

bool key_typed(Value mapping, const char *key, bson_type_t type, Value *value, Error *error) {
    Value found = value_field(mapping, key);
    if (found.type == BSON_TYPE_NULL) {
        return FAIL_AT(error, key_place(mapping, key),
                       "`%s` has no value; give it one, or drop the key if optional", key);
    }
    if (found.type == type) {
        *value = found;
    } else if (!value_missing(found)) {
        return FAIL_AT(error, found.data, "`%s` is of type %s, but must be %s", key, value_type_name(found),
                       describe_type(type));
    }
    return true;
}

bool key_text(Value mapping, const char *key, const char **text, Error *error) {
    Value value = {};
    if (!key_typed(mapping, key, BSON_TYPE_UTF8, &value, error)) {
        return false;
    }
    if (value_missing(value)) {
        return true;
    }
    const char *found = value_text(value);
    if (!found || !g_utf8_validate_len(found, value.size - 5, nullptr)) {
        return FAIL_AT(error, value.data, "`%s` holds a NUL character or is not UTF-8; retype it", key);
    }
    *text = found;
    return true;
}

bool key_integer(Value mapping, const char *key, int64_t least, int64_t most, int64_t *number, Error *error) {
    Value value = value_field(mapping, key);
    if (value_missing(value)) {
        return true;
    }
    uint64_t cut = GUINT64_TO_LE((uint64_t)value_integer(value));
    // 500.0 counts too, as some programs write every number so.
    bool whole = value_compare(value, (Value){(const uint8_t *)&cut, sizeof cut, BSON_TYPE_INT64}) == 0;
    if (!whole || value_integer(value) < least || value_integer(value) > most) {
        g_autofree char *excerpt = value_excerpt(value);
        return FAIL_AT(error, value.data,
                       "`%s` cannot be %s; give a whole number from %" PRId64 " to %" PRId64 "%s", key,
                       excerpt, least, most,
                       value_text(value) ? ", without quotes or from a parameter of `type: int`" : "");
    }
    *number = value_integer(value);
    return true;
}

bool name_check(const char *name, const void *at, Error *error) {
    return (g_regex_match_simple("^(?!\\s)\\P{Cc}+(?<!\\s)\\z", name, 0, 0) &&
            g_utf8_strlen(name, -1) <= MAX_NAME_CHARACTERS) ||
           FAIL_AT(error, at,
                   "this cannot be a name; use one line of 1 to %ld characters, with no space at its ends",
                   MAX_NAME_CHARACTERS);
}

bool field_path_valid(Value value) {
    const char *text = value_text(value);
    return text && g_utf8_validate_len(text, value.size - 5, nullptr) &&
           g_regex_match_simple("^[^$.][^.]*(\\.[^$.][^.]*)*\\z", text, 0, 0);
}
