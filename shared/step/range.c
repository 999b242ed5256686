#include "shared/step/range.h"

const Value POSITION_OPEN = {(const uint8_t[]){5, 0, 0, 0, 0}, 5, BSON_TYPE_DOCUMENT};

Range range_from(Value document) {
    return (Range){value_field(document, "from"), value_field(document, "to")};
}

void range_append_to(bson_t *document, Range range) {
    value_append_to(document, "from", range.from);
    value_append_to(document, "to", range.to);
}
