#include "shared/step/time_use.h"

#include <math.h>

// Every unit waits a moment for its grant.
constexpr double NOTABLE_SHARE = 0.1;

static const struct {
    const char *field;
    const char *words;
} KINDS[TIME_KINDS] = {[TIME_READING] = {"seconds_reading", "reading"},
                       [TIME_PROCESSING] = {"seconds_processing", "processing"},
                       [TIME_WRITING] = {"seconds_writing", "writing"},
                       [TIME_WAITING] = {"seconds_waiting", "waiting for workers"},
                       [TIME_HELD] = {"seconds_held", "held by the throttle"}};

void time_use_add(TimeUse *sum, const TimeUse *more) {
    for (size_t kind = 0; kind < TIME_KINDS; kind++) {
        sum->seconds[kind] += more->seconds[kind];
    }
}

TimeUse time_use_since(const TimeUse *now, const TimeUse *before) {
    TimeUse use = {};
    for (size_t kind = 0; kind < TIME_KINDS; kind++) {
        use.seconds[kind] = MAX(now->seconds[kind] - before->seconds[kind], 0);
    }
    return use;
}

void time_use_append_to(bson_t *fields, const TimeUse *use) {
    for (size_t kind = 0; kind < TIME_KINDS; kind++) {
        BSON_APPEND_DOUBLE(fields, KINDS[kind].field, round(use->seconds[kind] * 1000) / 1000);
    }
}

char *time_use_describe(const TimeUse *use, double seconds) {
    size_t chief = 0;
    double working = 0;
    for (size_t kind = 0; kind < WORKING_TIME_KINDS; kind++) {
        working += use->seconds[kind];
        chief = use->seconds[kind] > use->seconds[chief] ? kind : chief;
    }
    GString *text = g_string_new(nullptr);
    if (working > 0) {
        g_string_printf(text, "; mostly %s (%.0f%%)", KINDS[chief].words,
                        use->seconds[chief] / working * 100);
    }
    for (size_t kind = WORKING_TIME_KINDS; kind < TIME_KINDS && seconds > 0; kind++) {
        double share = MIN(use->seconds[kind] / seconds, 1);
        if (share >= NOTABLE_SHARE) {
            g_string_append_printf(text, "%s %s %.0f%% of the time", text->len ? "," : ";", KINDS[kind].words,
                                   share * 100);
        }
    }
    return g_string_free(text, false);
}
