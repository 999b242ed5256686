#include "shared/pipeline/dates/date.h"

#include "shared/base/spelling.h"
#include "shared/value/date_bins.h"

bool date_read_instant(Value value, int64_t *milliseconds, Error *error) {
    switch (value.type) {
    case BSON_TYPE_DATE_TIME:
        *milliseconds = (int64_t)read_uint64(value.data);
        return true;
    case BSON_TYPE_TIMESTAMP:
        *milliseconds = (int64_t)read_uint32(value.data + 4) * 1000;
        return true;
    case BSON_TYPE_OID:
        // The server reads these seconds with a sign.
        *milliseconds = (int64_t)(int32_t)GUINT32_SWAP_LE_BE(read_uint32(value.data)) * 1000;
        return true;
    default:
        return FAIL(error, ERROR_ITEM, "expected a date, a timestamp or an ObjectId, not %s",
                    value_type_name(value));
    }
}

bool date_read_zone(Value value, void *into, Error *error) {
    const char *text = argument_word(value, error);
    return text && zone_parse(text, into, error);
}

static bool refuse_word(const char *word, const char *what, const char *const *known, Error *error) {
    g_autofree char *hint = spelling_hint(word, known);
    return FAIL(error, ERROR_ITEM, "`%.80s` is not %s; %s", word, what, hint);
}

bool date_read_unit(Value value, void *into, Error *error) {
    static const char *const UNITS[] = {
        [UNIT_MILLISECOND] = "millisecond",
        [UNIT_SECOND] = "second",
        [UNIT_MINUTE] = "minute",
        [UNIT_HOUR] = "hour",
        [UNIT_DAY] = "day",
        [UNIT_WEEK] = "week",
        [UNIT_MONTH] = "month",
        [UNIT_QUARTER] = "quarter",
        [UNIT_YEAR] = "year",
        nullptr,
    };
    const char *word = argument_word(value, error);
    if (!word) {
        return false;
    }
    for (TimeUnit unit = 0; UNITS[unit]; unit++) {
        if (g_str_equal(word, UNITS[unit])) {
            *(TimeUnit *)into = unit;
            return true;
        }
    }
    return refuse_word(word, "a unit of time", UNITS, error);
}

bool date_read_week_start(Value value, void *into, Error *error) {
    static const char *const DAYS[] = {"sunday",   "monday", "tuesday",  "wednesday",
                                       "thursday", "friday", "saturday", nullptr};
    const char *word = argument_word(value, error);
    if (!word) {
        return false;
    }
    size_t compared = strlen(word) == 3 ? 3 : SIZE_MAX;
    for (int day = 0; DAYS[day]; day++) {
        if (g_ascii_strncasecmp(word, DAYS[day], compared) == 0) {
            *(int *)into = day;
            return true;
        }
    }
    return refuse_word(word, "a day of the week", DAYS, error);
}
