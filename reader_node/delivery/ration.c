#include "reader_node/delivery/ration.h"

#include <glib.h>

// Two heartbeats, so that a late one loses nothing, and no pause is made up for with a burst.
constexpr double SAVED_SECONDS = 0.5;

void ration_refund(Ration *ration, double items) {
    double most = 1 + (ration->pace.held ? 0 : ration->pace.rate * SAVED_SECONDS);
    ration->items = MIN(ration->items + MAX(items, 0), most);
}

bool ration_fill(Ration *ration, Pace pace, int64_t now) {
    if (pace.rate != ration->pace.rate || pace.held != ration->pace.held) {
        *ration = (Ration){.pace = pace, .items = 1, .filled_at = now};
        return true;
    }
    ration_refund(ration, pace.rate * (double)(now - ration->filled_at) / 1000);
    ration->filled_at = now;
    return false;
}

bool ration_is_spent(const Ration *ration) {
    return ration->pace.held || (ration->pace.rate > 0 && ration->items < 1);
}

int64_t ration_take(Ration *ration, int64_t wanted) {
    int64_t taken = MIN((int64_t)ration->items, wanted);
    ration->items -= (double)taken;
    return taken;
}
