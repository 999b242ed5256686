#include "reader_node/preview/file_head.h"

#include "reader_node/input/input.h"

constexpr size_t HEAD_BYTES = 1 << 20;

bool file_head_read(const Survey *survey, Value context, int64_t most, const char *id_seed, Tray *tray,
                    double *share, Error *error) {
    const FileInput *settings = &survey->step->input;
    Range range = {value_field(context, "first"), POSITION_OPEN};
    g_autoptr(Input) input = input_open(settings, job_folder(survey->job), context, range, error);
    g_autoptr(bson_t) end = nullptr;
    g_autoptr(GBytes) slab = input ? input_take(input, HEAD_BYTES, most, &end, error) : nullptr;
    if (!slab) {
        return false;
    }
    *share = bson_empty(end) ? 1 : input_progress(input);
    range.to = value_of_bson(end);
    Records *records = records_parse(settings, context, range, slab, id_seed, error);
    return records && tray_fill_records(tray, records, error);
}
