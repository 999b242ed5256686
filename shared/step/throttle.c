#include "shared/step/throttle.h"

#include "shared/step/keys.h"
#include "shared/value/number.h"

constexpr double LEAST_LIMIT = 0.001;
constexpr double GREATEST_LIMIT = 1e9;

const char *const THROTTLE_KEYS[] = {"rate", "max_lag", nullptr};

static bool read_limit(Value mapping, const char *key, const char *unit, double *limit, Error *error) {
    Value value = value_field(mapping, key);
    if (value_missing(value) || g_strcmp0(value_text(value), "off") == 0) {
        *limit = value_missing(value) ? LIMIT_UNSET : LIMIT_OFF;
        return true;
    }
    double number = value_is_number(value) ? number_double(value) : 0;
    if (number >= LEAST_LIMIT && number <= GREATEST_LIMIT) {
        *limit = number;
        return true;
    }
    g_autofree char *excerpt = value_excerpt(value);
    return FAIL_AT(error, key_place(mapping, key),
                   "`%s` cannot be %s; give a plain number of %s from %g to %.0f, or `off` for no limit", key,
                   excerpt, unit, LEAST_LIMIT, GREATEST_LIMIT);
}

bool throttle_read(Value mapping, Throttle *throttle, Error *error) {
    return keys_check(mapping, &(Vocabulary){.what = "`throttle` key", .known = THROTTLE_KEYS}, error) &&
           read_limit(mapping, "rate", "items a second", &throttle->rate, error) &&
           read_limit(mapping, "max_lag", "seconds", &throttle->max_lag, error);
}

static void append_limit(bson_t *mapping, const char *key, double limit) {
    if (limit == LIMIT_OFF) {
        BSON_APPEND_UTF8(mapping, key, "off");
    } else if (limit != LIMIT_UNSET) {
        BSON_APPEND_DOUBLE(mapping, key, limit);
    }
}

bson_t *throttle_to_bson(Throttle throttle) {
    bson_t *mapping = bson_new();
    append_limit(mapping, "rate", throttle.rate);
    append_limit(mapping, "max_lag", throttle.max_lag);
    return mapping;
}

Throttle throttle_overlay(Throttle over, Throttle under) {
    return (Throttle){over.rate == LIMIT_UNSET ? under.rate : over.rate,
                      over.max_lag == LIMIT_UNSET ? under.max_lag : over.max_lag};
}

char *throttle_describe(Throttle throttle) {
    g_autoptr(bson_t) mapping = throttle_to_bson(throttle);
    GString *text = g_string_new(nullptr);
    FOR_EACH_FIELD (limit, value_of_bson(mapping)) {
        g_string_append_printf(text, "%s%s=", text->len ? " " : "", limit.name);
        if (value_is_number(limit.value)) {
            g_string_append_printf(text, "%.10g", number_double(limit.value));
        } else {
            g_string_append(text, "off");
        }
    }
    return g_string_free(text, false);
}
