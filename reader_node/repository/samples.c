#include "reader_node/repository/samples.h"

#include "shared/mongo/store.h"

Sample sample_of(const Counts *counts, int64_t at, int64_t term) {
    return (Sample){at, term, counts->read, counts->written + counts->unchanged};
}

GArray *samples_from(const bson_t *step_record) {
    GArray *samples = g_array_new(false, false, sizeof(Sample));
    FOR_EACH_FIELD (entry, value_field(value_of_bson(step_record), "samples")) {
        samples_add(samples, (Sample){value_integer(value_field(entry.value, "at")),
                                      value_integer(value_field(entry.value, "term")),
                                      value_integer(value_field(entry.value, "read")),
                                      value_integer(value_field(entry.value, "written"))});
    }
    return samples;
}

void samples_append_to(bson_t *fields, const GArray *samples) {
    g_autoptr(bson_t) array = bson_new();
    for (guint index = 0; index < samples->len; index++) {
        Sample sample = sample_at(samples, index);
        array_push(array, index,
                   BCON_NEW("at", BCON_DATE_TIME(sample.at), "term", BCON_INT64(sample.term), "read",
                            BCON_INT64(sample.read), "written", BCON_INT64(sample.written)));
    }
    BSON_APPEND_ARRAY(fields, "samples", array);
}

static guint least_missed(const GArray *samples) {
    guint choice = 0;
    int64_t shortest = INT64_MAX;
    for (guint index = 1; index + 1 < samples->len; index++) {
        Sample before = sample_at(samples, index - 1);
        Sample after = sample_at(samples, index + 1);
        if (before.term == after.term && after.at - before.at < shortest) {
            shortest = after.at - before.at;
            choice = index;
        }
    }
    return choice;
}

void samples_add(GArray *samples, Sample sample) {
    g_array_append_val(samples, sample);
    if (samples->len > MAX_SAMPLES) {
        g_array_remove_index(samples, least_missed(samples));
    }
}
