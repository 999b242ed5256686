#include "reader_node/report/rates.h"

#include "reader_node/repository/samples.h"

static void add_interval(Rates *rates, const Axis *axis, Sample from, Sample to) {
    if (to.at <= from.at) {
        return;
    }
    double seconds = (double)(to.at - from.at) / 1000;
    double left = axis_place(axis, from.at) * RATE_COLUMNS / 100;
    double right = axis_place(axis, to.at) * RATE_COLUMNS / 100;
    for (int column = (int)left; column < RATE_COLUMNS && column < right; column++) {
        double share = (MIN(right, column + 1) - MAX(left, column)) / seconds;
        rates->read[column] += share * (double)MAX(to.read - from.read, 0);
        rates->written[column] += share * (double)MAX(to.written - from.written, 0);
    }
}

// A run with no samples, as a short one has none, gives its mean rate if it is known where it began.
void rates_add_step(Rates *rates, const Axis *axis, const StepStory *step) {
    Sample last = {};
    bool is_known = true;
    for (guint number = 0; number < step->runs->len; number++) {
        const Run *run = run_at(step->runs, number);
        bool sampled = false;
        last.at = run->started_at;
        for (guint index = 0; index < step->samples->len; index++) {
            Sample sample = sample_at(step->samples, index);
            if (sample.term == run->term) {
                add_interval(rates, axis, sampled ? last : sample, sample);
                last = sample;
                sampled = true;
            }
        }
        bool has_ended = !has_status(run->record, STATUS_STARTED);
        if (has_ended) {
            Counts counts = counts_from(record_field(run->record, "counts"));
            Sample end = sample_of(&counts, run->ended_at, run->term);
            add_interval(rates, axis, sampled || is_known ? last : end, end);
            // One that has completed runs again only from the start.
            last = has_status(run->record, STATUS_COMPLETED) ? (Sample){} : end;
        }
        is_known = has_ended || sampled;
    }
}
