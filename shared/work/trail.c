#include "shared/work/trail.h"

constexpr int64_t SPAN_ITEMS = 256;
constexpr int64_t DEATHS_TO_BLAME = 2;

Trail trail_new(Claim *claim, int64_t losses) {
    Value left = claim->receipt.trail;
    return (Trail){.claim = claim,
                   .active = losses > 0,
                   .fatal_item = value_integer(value_field(left, "item")),
                   .fatal_span = value_integer(value_field(left, "span")),
                   .deaths = value_integer(value_field(left, "deaths"))};
}

static bool mark(Trail *trail, int64_t item, int64_t span, int64_t deaths, Error *error) {
    trail->next_mark = item + span;
    g_autoptr(bson_t) left =
        BCON_NEW("item", BCON_INT64(item), "span", BCON_INT64(span), "deaths", BCON_INT64(deaths));
    return claim_leave_trail(trail->claim, left, error);
}

bool trail_before_item(Trail *trail, int64_t number, Error *error) {
    if (!trail->active || number < trail->next_mark) {
        return true;
    }
    int64_t ahead = trail->fatal_item - number;
    if (ahead > 0 || -ahead >= trail->fatal_span) {
        return mark(trail, number, ahead > 0 ? MIN(ahead, SPAN_ITEMS) : SPAN_ITEMS, 0, error);
    }
    if (trail->deaths >= DEATHS_TO_BLAME) {
        return FAIL(error, ERROR_ITEM, "it has killed or stalled each worker that processed it");
    }
    // The mark counts the death that it would be found after.
    return mark(trail, number, 1, trail->deaths + 1, error);
}

bool trail_before_write(Trail *trail, Error *error) {
    return !trail->active || mark(trail, 0, 0, 0, error);
}
