// Stands in for the target's secondaries, and for an operator who runs `chunkline throttle`.
#include "reader_node/repository/orders.h"
#include "reader_node/throttle/lag.h"
#include "tests/simulation/stand_ins/replace.h"
#include "tests/simulation/world/world.h"

// For one spell in three, of that length.
static bool is_in_spell(int64_t length) {
    return world.scenario.pace_varies && world.now < world.faults_end_at && world.now / length % 3 == 0;
}

REPLACE(lag_look);
Lag simulated_lag_look(LagWatch *) {
    return (Lag){.seconds = is_in_spell(400 * MILLISECOND) ? 60 : 0, .member = "secondary"};
}

REPLACE(ordered_throttle);
Throttle simulated_ordered_throttle() {
    return (Throttle){.rate = is_in_spell(700 * MILLISECOND) ? 4 : LIMIT_UNSET};
}
