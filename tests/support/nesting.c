#include "tests/support/nesting.h"

#include "shared/value/buffer.h"

bson_t *deeply_nested(bson_type_t type, uint32_t levels) {
    constexpr size_t OPENING_BYTES = 7;
    g_auto(Buffer) buffer = {};
    buffer_open_document(&buffer);
    for (uint32_t level = 0; level < levels; level++) {
        buffer_append_name(&buffer, type, level > 0 && type == BSON_TYPE_ARRAY ? "0" : "a", 1);
        buffer_open_document(&buffer);
    }
    for (uint32_t level = levels; level > 0; level--) {
        buffer_close_document(&buffer, level * OPENING_BYTES);
    }
    return value_to_bson(buffer_close_document(&buffer, 0));
}
