#include "tests/support/waiting.h"

#include <glib.h>

#include "tests/support/give_up.h"

Patience patience_for(int seconds) {
    return (Patience){g_get_monotonic_time(), seconds};
}

void patience_pause(Patience patience, const char *awaited) {
    int64_t waited = g_get_monotonic_time() - patience.started;
    if (waited > patience.seconds * G_TIME_SPAN_SECOND) {
        give_up("waited %d s in vain for %s", patience.seconds, awaited);
    }
    // Quick to see a short wait end, and cheap during a long one.
    g_usleep((gulong)CLAMP(waited / 20, G_TIME_SPAN_MILLISECOND, 20 * G_TIME_SPAN_MILLISECOND));
}
