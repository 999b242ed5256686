#include "shared/file/mark.h"

bson_t *mark_position(Mark mark) {
    return BCON_NEW("offset", BCON_INT64((int64_t)mark.offset), "line", BCON_INT64(mark.lines + 1), "record",
                    BCON_INT64(mark.records + 1));
}

Mark mark_at(Value position, Value context) {
    Value known = value_empty(position) ? value_field(context, "first") : position;
    return (Mark){.offset = (size_t)value_integer(value_field(known, "offset")),
                  .lines = value_integer(value_field(known, "line")) - 1,
                  .records = value_integer(value_field(known, "record")) - 1};
}

char *mark_describe(Mark mark, const char *file, FileFormat format) {
    return format == FORMAT_BSON ? g_strdup_printf("%s, record %" PRId64, file, mark.records + 1)
                                 : g_strdup_printf("%s, line %" PRId64, file, mark.lines + 1);
}
