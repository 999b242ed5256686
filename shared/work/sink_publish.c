#include "shared/source/position.h"
#include "shared/work/sink.h"

bool sink_publish(const Sink *sink, Batch *batch, int64_t *unchanged, Error *error) {
    bson_t *old = filter_both(value_to_bson(sink->step->scope), filter_of_id_range(sink->assignment->range));
    return bulk_delete(&sink->destination, old, error) >= 0 && sink_insert(sink, batch, unchanged, error);
}
