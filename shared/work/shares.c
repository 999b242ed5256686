#include "shared/work/shares.h"

#include "shared/mongo/store.h"
#include "shared/source/position.h"
#include "shared/value/order.h"

Shares shares_new(Value bundle, const char *field) {
    if (value_missing(bundle)) {
        return (Shares){};
    }
    Shares shares = {.field = field,
                     .starts = g_array_new(false, false, sizeof(Value)),
                     .marks = g_array_new(false, false, sizeof(Counts))};
    Field member = {};
    value_next_field(bundle, &member);
    while (value_next_field(bundle, &member)) {
        Value start = value_at_path(member.value, field ? "from.value" : "from.id");
        g_array_append_val(shares.starts, start);
    }
    return shares;
}

void shares_release(Shares *shares) {
    g_clear_pointer(&shares->starts, g_array_unref);
    g_clear_pointer(&shares->marks, g_array_unref);
}

void shares_resume(Shares *shares, Value list) {
    if (!shares->starts) {
        return;
    }
    g_array_set_size(shares->marks, 0);
    Counts sum = {};
    FOR_EACH_FIELD (share, list) {
        Counts counts = counts_from(share.value);
        counts_add(&sum, &counts);
        g_array_append_val(shares->marks, sum);
    }
    // The last share is that of the partition in hand.
    shares->committed = MAX(shares->marks->len, 1) - 1;
    shares_rewind(shares);
}

bool shares_end_before(const Shares *shares, Value item) {
    return shares->starts && shares->marks->len < shares->starts->len &&
           (value_missing(item) ||
            value_compare(position_value(shares->field, item),
                          g_array_index(shares->starts, Value, shares->marks->len)) >= 0);
}

void shares_reach(Shares *shares, Value item, const Counts *counts) {
    while (shares_end_before(shares, item)) {
        g_array_append_vals(shares->marks, counts, 1);
    }
}

void shares_commit(Shares *shares) {
    shares->committed = shares->starts ? shares->marks->len : 0;
}

void shares_rewind(Shares *shares) {
    if (shares->starts) {
        g_array_set_size(shares->marks, shares->committed);
    }
}

bson_t *shares_list(const Shares *shares, const Counts *counts) {
    bson_t *list = bson_new();
    Counts before = {};
    for (guint index = 0; shares->starts && index <= shares->marks->len; index++) {
        Counts until = index < shares->marks->len ? g_array_index(shares->marks, Counts, index) : *counts;
        Counts share = counts_since(&until, &before);
        array_push(list, index, counts_to_bson(&share));
        before = until;
    }
    return list;
}
