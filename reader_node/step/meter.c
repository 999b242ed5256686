#include "reader_node/step/meter.h"

#include "shared/base/clock.h"

#include <math.h>

constexpr int64_t SHORTEST_INTERVAL_MS = 1000;
constexpr int64_t LONGEST_INTERVAL_MS = 10'000;
constexpr int BAR_WIDTH = 16;

static const char *const PROGRESS_WORDS[DUTY_COUNT] = {[DUTY_WRITE] = "read",
                                                       [DUTY_FOLD] = "read",
                                                       [DUTY_COMBINE] = "groups combined",
                                                       [DUTY_MERGE] = "groups merged",
                                                       [DUTY_PUBLISH] = "published"};

Meter meter_new(const Analyzer *analyzer, const char *phase, const Counts *counts, const TimeUse *time) {
    int64_t now = clock_ms();
    return (Meter){analyzer, phase, now, counts->read, now + SHORTEST_INTERVAL_MS, now, *time, ""};
}

char *duration_describe(double seconds) {
    long long whole = llround(seconds);
    if (whole < 60) {
        return g_strdup_printf("%.*f s", seconds < 10 ? 1 : 0, seconds);
    }
    return whole < 3600 ? g_strdup_printf("%lld min %lld s", whole / 60, whole % 60)
                        : g_strdup_printf("%lld h %lld min", whole / 3600, whole % 3600 / 60);
}

static void end_interval(Meter *meter, const TimeUse *time, int64_t now) {
    TimeUse recent = time_use_since(time, &meter->time_at_last_event);
    g_autofree char *text = time_use_describe(&recent, (double)(now - meter->last_event_at) / 1000);
    g_strlcpy(meter->recent_use, text, sizeof meter->recent_use);
    meter->time_at_last_event = *time;
    meter->last_event_at = now;
    meter->next_event_at =
        now + CLAMP((now - meter->started_at) / 4, SHORTEST_INTERVAL_MS, LONGEST_INTERVAL_MS);
}

void meter_show(Meter *meter, const Counts *counts, const TimeUse *time, int64_t total) {
    int64_t now = clock_ms();
    int64_t elapsed = MAX(now - meter->started_at, 1);
    bool due = now >= meter->next_event_at;
    if (due) {
        end_interval(meter, time, now);
    } else if (!log_is_interactive() && !log_is_observed()) {
        return;
    }

    int64_t read = counts->read - meter->read_at_start;
    int64_t rate = read * 1000 / elapsed;
    g_autoptr(bson_t) fields = counts_to_bson(counts);
    BSON_APPEND_INT64(fields, "rate", rate);
    BSON_APPEND_UTF8(fields, "phase", meter->phase);
    g_autoptr(GString) text = g_string_new(nullptr);
    g_string_printf(text, "%" PRId64 " %s, %" PRId64 "/s", counts->read,
                    PROGRESS_WORDS[meter->analyzer->plan->duty], rate);
    // The total is an estimate, so only the end of the step may claim 100%.
    int percent = total > 0 ? (int)MIN(counts->read * 100 / total, 99) : 0;
    if (total > 0) {
        BCON_APPEND(fields, "total", BCON_INT64(total), "percent", BCON_INT32(percent));
        g_string_append_printf(text, ", %d%%", percent);
    }
    if (total > counts->read && read > 0) {
        double seconds = (double)(total - counts->read) / (double)read * (double)elapsed / 1000;
        g_autofree char *left = duration_describe(seconds);
        BSON_APPEND_INT64(fields, "seconds_left", llround(seconds));
        g_string_append_printf(text, ", %s left", left);
    }
    analyzer_describe(meter->analyzer, fields, text);
    time_use_append_to(fields, time);
    g_string_append(text, meter->recent_use);
    if (due && !log_is_interactive()) {
        LOG_EVENT("step.progress", meter->analyzer->scope, g_steal_pointer(&fields), "%s", text->str);
        return;
    }
    // The metrics follow each heartbeat.
    log_tell_observers(LOG_LEVEL_INFO, "step.progress", meter->analyzer->scope, fields);
    if (log_is_interactive()) {
        g_autofree char *bar = g_strnfill((size_t)percent * BAR_WIDTH / 100, '#');
        g_autofree char *line =
            g_strdup_printf("%s [%-*s] %s", meter->analyzer->scope->step, BAR_WIDTH, bar, text->str);
        log_status_line(line);
    }
}
