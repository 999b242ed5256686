// The scripts' part in a commit.
#include "shared/work/pass.h"

// It is stored in the unit's receipt.
constexpr size_t MAX_COLLECTED_BYTES = 4 << 20;

static bool tell_of_skips(const Pass *pass, Error *error) {
    const GArray *rejects = pass->bench.skips.rejects;
    for (guint index = 0; index < rejects->len; index++) {
        const Reject *reject = &g_array_index(rejects, Reject, index);
        if (!hooks_on_skip(pass->unit->hooks, value_document(g_bytes_get_data(reject->item, nullptr)),
                           skip_phase_name(reject->phase), reject->error, error)) {
            return false;
        }
    }
    return true;
}

bool window_conclude(Pass *pass, Error *error) {
    const Unit *unit = pass->unit;
    bson_destroy(pass->collected);
    pass->collected = bson_copy(unit->collected);
    if (!unit->hooks) {
        return true;
    }
    Counts counts = counts_since(&pass->bench.counts, &unit->committed);
    counts = duty_step_counts(unit->assignment.duty, counts);
    return tell_of_skips(pass, error) && hooks_after_chunk(unit->hooks, &counts, error) &&
           hooks_collect(unit->hooks, pass->collected, error) &&
           (pass->collected->len <= MAX_COLLECTED_BYTES ||
            FAIL(error, ERROR_PERMANENT,
                 "`collect` has returned more than %zu MiB for one range of items; let it return a summary",
                 MAX_COLLECTED_BYTES >> 20));
}
