#include "reader_node/throttle/governor.h"

#include "reader_node/repository/orders.h"
#include "reader_node/step/meter.h"

constexpr int64_t REMINDER_MS = 60'000;

Governor governor_new(const Shift *shift) {
    return (Governor){.shift = shift,
                      .lag = {shift->run->survey->target.collection.connection},
                      .limits = DEFAULT_THROTTLE};
}

static void adopt_limits(Governor *governor, Throttle limits, Throttle ordered) {
    if (throttle_equal(limits, governor->limits)) {
        return;
    }
    governor->limits = limits;
    governor->told_obstacle = false;
    g_autofree char *all = throttle_describe(limits);
    g_autofree char *order = throttle_describe(ordered);
    LOG_EVENT("throttle.set", &governor->shift->run->scope, throttle_to_bson(limits), "the limits are %s%s%s",
              all, *order ? "; `chunkline throttle` has set " : "", order);
}

// A file has no secondaries.
static Lag look_at_lag(Governor *governor, bool is_asked_for) {
    if (governor->limits.max_lag == LIMIT_OFF || governor->shift->assignment.path == PATH_RETURN) {
        return (Lag){};
    }
    Lag lag = lag_look(&governor->lag);
    if (lag.obstacle && !governor->told_obstacle) {
        governor->told_obstacle = true;
        log_event(is_asked_for ? LOG_LEVEL_WARN : LOG_LEVEL_INFO, "throttle.blind",
                  &governor->shift->run->scope, nullptr,
                  "`max_lag` has no effect at %s, as %s; `rate` still limits the load",
                  governor->lag.connection->label, lag.obstacle);
    }
    return lag;
}

static void hold(Governor *governor, const Lag *lag, int64_t now) {
    if (governor->held && now < governor->reminder_at) {
        return;
    }
    governor->held_since = governor->held ? governor->held_since : now;
    governor->held = true;
    governor->reminder_at = now + REMINDER_MS;
    const LogScope *scope = &governor->shift->run->scope;
    double most = governor->limits.max_lag;
    LOG_WARNING_EVENT("throttle.held", scope,
                      BCON_NEW("member", BCON_UTF8(lag->member), "lag", BCON_DOUBLE(lag->seconds), "max_lag",
                               BCON_DOUBLE(most)),
                      "held, because the secondary %s lags by %.1f s and `max_lag` is %.10g; it goes on when "
                      "that has caught "
                      "up, or after `chunkline throttle %s max_lag=off`",
                      lag->member, lag->seconds, most, scope->instance);
}

static void release(Governor *governor, int64_t now) {
    governor->held = false;
    double seconds = (double)(now - governor->held_since) / 1000;
    g_autofree char *duration = duration_describe(seconds);
    LOG_EVENT("throttle.released", &governor->shift->run->scope, BCON_NEW("seconds", BCON_DOUBLE(seconds)),
              "going on after %s, as %s", duration,
              governor->limits.max_lag == LIMIT_OFF ? "`max_lag` is off"
                                                    : "no secondary that is up lags by more than `max_lag`");
}

Pace governor_pace(Governor *governor, int64_t now) {
    Throttle ordered = ordered_throttle();
    Throttle asked = throttle_overlay(ordered, governor->shift->run->step->throttle);
    adopt_limits(governor, throttle_overlay(asked, DEFAULT_THROTTLE), ordered);
    Lag lag = look_at_lag(governor, asked.max_lag != LIMIT_UNSET);
    if (lag.seconds > governor->limits.max_lag) {
        hold(governor, &lag, now);
    } else if (governor->held) {
        release(governor, now);
    }
    // Combining moves no item of the user's, and a published range must commit whole.
    Duty duty = governor->shift->plan->duty;
    bool is_rationed = governor->limits.rate != LIMIT_OFF && duty != DUTY_COMBINE && duty != DUTY_PUBLISH;
    return (Pace){is_rationed ? governor->limits.rate : 0, governor->held};
}
