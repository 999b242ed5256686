#include "shared/step/definition.h"
#include "shared/value/buffer.h"

static void append_timed(Buffer *output, Value container, Value now, bool in_expression) {
    size_t start = buffer_open_document(output);
    FOR_EACH_FIELD (field, container) {
        bool nests = field.value.type == BSON_TYPE_DOCUMENT || field.value.type == BSON_TYPE_ARRAY;
        bool is_expression = in_expression || strcmp(field.name, "$expr") == 0;
        if (nests && strcmp(field.name, "$literal") != 0) {
            buffer_append_name(output, field.value.type, field.name, field.name_length);
            append_timed(output, field.value, now, is_expression);
        } else {
            bool is_now = is_expression && strcmp(field.name, "$literal") != 0 &&
                          g_strcmp0(value_text(field.value), "$$NOW") == 0;
            buffer_append_field(output, field.name, field.name_length, is_now ? now : field.value);
        }
    }
    buffer_close_document(output, start);
}

void step_definition_fix_clock(StepDefinition *step, int64_t now) {
    if (value_empty(step->filter) || step->timed_filter) {
        return;
    }
    g_auto(Buffer) timed = {};
    int64_t stored = GINT64_TO_LE(now);
    append_timed(&timed, step->filter, (Value){(const uint8_t *)&stored, sizeof stored, BSON_TYPE_DATE_TIME},
                 false);
    step->timed_filter = value_to_bson(value_document(timed.data));
    step->filter = value_of_bson(step->timed_filter);
}
