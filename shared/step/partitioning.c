#include "shared/step/partitioning.h"

#include "shared/step/keys.h"
#include "shared/value/calendar.h"
#include "shared/value/number.h"
#include "shared/value/order.h"

static const Vocabulary KEYS = {
    "`partition` key", WORD_LIST("field", "by", "count", "from", "to", "timezone", "grid", "handler")};
// In the order of Split, from SPLIT_YEAR on.
static const Vocabulary UNITS = {"partition unit",
                                 WORD_LIST("year", "month", "day", "hour", "key", "custom")};
static const Vocabulary HANDLERS = {
    "handler",
    WORD_LIST([HANDLER_CHUNKS] = "chunks", [HANDLER_REMOTE] = "remote", [HANDLER_LOCAL] = "local")};

const char *split_name(Split split) {
    return split == SPLIT_NONE ? "none" : UNITS.known[split - SPLIT_YEAR];
}

const char *handler_name(Handler handler) {
    return HANDLERS.known[handler];
}

GTimeZone *partitioning_zone(const Partitioning *partitioning) {
    return partitioning->timezone ? zone_find(partitioning->timezone, nullptr, &(Error){})
                                  : g_time_zone_new_utc();
}

static bool check_custom(Value section, Error *error) {
    for (const char *const *key = WORD_LIST("field", "from", "to"); *key; key++) {
        if (!value_missing(value_field(section, *key))) {
            return FAIL_AT(
                error, key_place(section, *key),
                "`%s` does not go with `by: custom`; put each partition's bounds into `read.filter`", *key);
        }
    }
    return true;
}

static bool read_field(Partitioning *partitioning, Value section, Error *error) {
    if (partitioning->by == SPLIT_CUSTOM) {
        return check_custom(section, error);
    }
    if (!key_require(section, "field", "at", error) ||
        !key_text(section, "field", &partitioning->field, error)) {
        return false;
    }
    Value field = value_field(section, "field");
    return field_path_valid(field) ||
           FAIL_AT(
               error, field.data,
               "`%.100s` is not a field's name; write it without `$` or stray dots, as in `at` or `_id.day`",
               partitioning->field);
}

static bool read_unit(Value unit, const void *at, Split *split, Error *error) {
    const char *word = value_text(unit);
    if (!word || strchr(word, ',')) {
        return FAIL_AT(error, at,
                       "`by` must be one unit or a list of two; write `day`, `[month, day]` or `key`");
    }
    size_t index = 0;
    bool found = vocabulary_find(&UNITS, word, at, &index, error);
    *split = (Split)(SPLIT_YEAR + index);
    return found;
}

static bool add_level(Partitioning *partitioning, const Field *level, Error *error) {
    if (partitioning->outer != SPLIT_NONE) {
        return FAIL_AT(error, level->name, "`by` has more than two levels; keep two, as in [month, day]");
    }
    Split outer = partitioning->outer = partitioning->by;
    if (!read_unit(level->value, level->name, &partitioning->by, error)) {
        return false;
    }
    Split inner = partitioning->by;
    if (outer != SPLIT_NONE && MAX(outer, inner) >= SPLIT_KEY) {
        const char *name = split_name(MAX(outer, inner));
        return FAIL_AT(error, level->name,
                       "`%s` cannot be one of two levels; write `by: %s`, or two date units", name, name);
    }
    if (outer == inner) {
        return FAIL_AT(error, level->name, "`by` has `%s` twice; remove one", split_name(inner));
    }
    return outer < inner || FAIL_AT(error, level->name, "`by` takes the longer unit first; write [%s, %s]",
                                    split_name(inner), split_name(outer));
}

static bool read_levels(Partitioning *partitioning, Value section, Error *error) {
    if (!key_require(section, "by", "[month, day]", error)) {
        return false;
    }
    Value by = value_field(section, "by");
    if (by.type != BSON_TYPE_ARRAY || value_empty(by)) {
        return read_unit(by, key_place(section, "by"), &partitioning->by, error);
    }
    FOR_EACH_FIELD (level, by) {
        if (!add_level(partitioning, &level, error)) {
            return false;
        }
    }
    return true;
}

static bool read_count(Partitioning *partitioning, Value section, Error *error) {
    if (partitioning->by == SPLIT_KEY) {
        return key_require(section, "count", "16", error) &&
               key_integer(section, "count", 1, MAX_PARTITIONS, &partitioning->count, error);
    }
    return value_missing(value_field(section, "count")) ||
           FAIL_AT(error, key_place(section, "count"),
                   "`count` goes only with `by: key`; `grid` limits how many partitions run at once");
}

static bool read_timezone(Partitioning *partitioning, Value section, Error *error) {
    const char *name = "UTC";
    if (!key_text(section, "timezone", &name, error)) {
        return false;
    }
    g_autoptr(GTimeZone) zone = zone_find(name, value_field(section, "timezone").data, error);
    partitioning->timezone = g_str_equal(name, "UTC") ? nullptr : name;
    return zone != nullptr;
}

// YAML reads 2024-03-01 as text, and 20240301 as a number.
static bool read_as_date(const Partitioning *partitioning, Value *bound, uint64_t *bytes, Error *error) {
    g_autofree char *text =
        value_text(*bound) ? g_strstrip(g_strdup(value_text(*bound))) : value_excerpt(*bound);
    Moment moment = {};
    if (!moment_parse(text, &moment, error)) {
        error->at = bound->data;
        return false;
    }
    g_autoptr(GTimeZone) zone = partitioning_zone(partitioning);
    *bytes = GUINT64_TO_LE((uint64_t)moment_instant(moment, zone));
    *bound = (Value){(const uint8_t *)bytes, sizeof *bytes, BSON_TYPE_DATE_TIME};
    return true;
}

static bool can_bound_keys(Value value) {
    switch (value.type) {
    case BSON_TYPE_UTF8:
    case BSON_TYPE_BINARY:
    case BSON_TYPE_OID:
    case BSON_TYPE_BOOL:
    case BSON_TYPE_DATE_TIME:
    case BSON_TYPE_TIMESTAMP:
        return true;
    default:
        return value_is_number(value);
    }
}

static bool read_bound(const Partitioning *partitioning, Value section, const char *key, Value *bound,
                       uint64_t *date_bytes, Error *error) {
    *bound = value_field(section, key);
    if (value_missing(*bound) || bound->type == BSON_TYPE_DATE_TIME) {
        return true;
    }
    if (bound->type == BSON_TYPE_NULL) {
        return FAIL_AT(error, key_place(section, key),
                       "`%s` has no value; drop the key to leave that end open", key);
    }
    if (partitioning->by != SPLIT_KEY) {
        return read_as_date(partitioning, bound, date_bytes, error) || FAIL_WITHIN(error, "`%s`", key);
    }
    return can_bound_keys(*bound) || FAIL_AT(error, key_place(section, key),
                                             "`%s` cannot be of type %s; give one value of the field, such "
                                             "as a number, text or {$oid: ...}",
                                             key, value_type_name(*bound));
}

static char *spell_bound(const Partitioning *partitioning, Value bound) {
    g_autoptr(GTimeZone) zone = partitioning_zone(partitioning);
    return bound.type == BSON_TYPE_DATE_TIME ? instant_spell(value_integer(bound), zone)
                                             : value_excerpt(bound);
}

static bool check_order(const Partitioning *partitioning, const void *at, Error *error) {
    Value from = partitioning->from;
    Value to = partitioning->to;
    if (value_missing(from) || value_missing(to)) {
        return true;
    }
    if (from.type != to.type && !(value_is_number(from) && value_is_number(to))) {
        return FAIL_AT(error, at, "`from` is of type %s, but `to` of type %s; give both the field's type",
                       value_type_name(from), value_type_name(to));
    }
    if (value_compare(from, to) < 0) {
        return true;
    }
    g_autofree char *start = spell_bound(partitioning, from);
    g_autofree char *end = spell_bound(partitioning, to);
    return FAIL_AT(error, at, "nothing lies from %s to %s; `to` is exclusive, and must come after `from`",
                   start, end);
}

static bool read_bounds(Partitioning *partitioning, Value section, Error *error) {
    uint64_t *bytes = partitioning->date_bytes;
    return read_bound(partitioning, section, "from", &partitioning->from, &bytes[0], error) &&
           read_bound(partitioning, section, "to", &partitioning->to, &bytes[1], error) &&
           check_order(partitioning, key_place(section, "to"), error);
}

static bool read_handler(Partitioning *partitioning, Value section, Error *error) {
    const char *name = handler_name(HANDLER_REMOTE);
    size_t index = 0;
    bool read = key_text(section, "handler", &name, error) &&
                vocabulary_find(&HANDLERS, name, value_field(section, "handler").data, &index, error);
    partitioning->handler = (Handler)index;
    return read;
}

bool partitioning_read(Value step, Partitioning *partitioning, Error *error) {
    Value section = {};
    if (!key_typed(step, "partition", BSON_TYPE_DOCUMENT, &section, error)) {
        return false;
    }
    return value_missing(section) ||
           (keys_check(section, &KEYS, error) && read_levels(partitioning, section, error) &&
            read_field(partitioning, section, error) && read_count(partitioning, section, error) &&
            read_timezone(partitioning, section, error) && read_bounds(partitioning, section, error) &&
            key_integer(section, "grid", 1, MAX_PARTITIONS, &partitioning->grid, error) &&
            read_handler(partitioning, section, error));
}
