#include "shared/file/csv/csv.h"

#include "shared/file/csv/layout.h"

static Mark cut(Value layout, Slab slab, int64_t most_records) {
    return rows_cut(layout_dialect(layout), slab, most_records);
}

const Decoder CSV_DECODER = {
    .inspect = csv_inspect,
    .cut = cut,
    .parse = csv_parse,
    .endless_record =
        "a quote is probably not closed; close it, or set `quotes: false` if quotes are plain text",
};
