#include "reader_node/replay/stored_parameters.h"

#include "reader_node/job/scalar.h"

static char *spell(Value value, GTimeZone *zone) {
    g_autoptr(GTimeZone) utc = g_time_zone_new_utc();
    char *text = scalar_spell(value, zone ? zone : utc);
    if (value.type != BSON_TYPE_DATE_TIME) {
        return text;
    }
    // Midnight is spelt as a bare date, and any other time with its offset.
    char *time = strchr(text, 'T');
    if (time) {
        time[strcspn(time, "Z+-")] = '\0';
    }
    g_autofree char *clock = text;
    return g_strconcat(clock, time ? "" : "T00:00:00", zone ? "" : "Z", nullptr);
}

Job *job_load_with_stored(const char *path, Value parameters, GTimeZone *zone, Error *error) {
    g_autoptr(GPtrArray) assignments = g_ptr_array_new_with_free_func(g_free);
    FOR_EACH_FIELD (parameter, parameters) {
        g_autofree char *text = spell(parameter.value, zone);
        g_ptr_array_add(assignments, g_strconcat(parameter.name, "=", text, nullptr));
    }
    g_ptr_array_add(assignments, nullptr);
    return job_load(path, (const char *const *)assignments->pdata, (const char *const[]){nullptr}, error);
}
