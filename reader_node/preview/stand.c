#include "reader_node/preview/stand.h"

#include "shared/node/settings.h"

constexpr size_t CACHE_BYTES = 16 << 20;

static void surround(Stand *stand, const Sample *sample, const Partition *partition, const char *instance,
                     Neighbours *neighbours) {
    const Survey *survey = sample->survey;
    stand->cache_scope = g_strconcat("preview/", survey->step->name, nullptr);
    pipeline_surround(
        stand->bench.pipeline,
        &(Surroundings){.now = sample->now,
                        .job = job_name(survey->job),
                        .instance = instance,
                        .step = survey->step->name,
                        .params = value_of_bson(job_parameters(survey->job)),
                        .partition = partition ? value_of_bson(partition->context) : (Value){},
                        .keeps_fields = survey->step->mode == WRITE_UPDATE,
                        .database = {neighbours_find, neighbours, stand->cache_scope, CACHE_BYTES},
                        .plugin_folder = settings_of_process()->plugins});
}

bool stand_open(Stand *stand, const Sample *sample, const Portion *portion, const char *instance,
                Neighbours *neighbours, Error *error) {
    const StepDefinition *step = portion->step;
    Pipeline *pipeline = pipeline_new(step->process, error);
    if (!pipeline) {
        return false;
    }
    Duty of_items = sample->survey->groups ? DUTY_FOLD : DUTY_WRITE;
    stand->assignment =
        (Assignment){.duty = portion->partition ? of_items : DUTY_MERGE,
                     .partition_name = portion->partition ? portion->partition->name : nullptr};
    stand->bench =
        (Workbench){.sink = {.step = step, .assignment = &stand->assignment, .tray = &portion->tray},
                    .pipeline = pipeline,
                    .batch = batch_new(sample->id_seed),
                    .skips = skips_new(),
                    .encoder = step_writes_file(step) ? encoder_new(&step->output) : nullptr};
    surround(stand, sample, portion->partition, instance, neighbours);
    pipeline_trace(pipeline, &stand->trace);
    // With no listeners. A script's own `before_chunk` is called, as its `process` may count on that.
    stand->hooks = hooks_new((Value){}, pipeline, error);
    const GArray *items = portion->tray.items;
    return stand->hooks &&
           pipeline_prepare(pipeline, &g_array_index(items, Value, 0), items->len, !portion->partition,
                            error) &&
           hooks_before_chunk(stand->hooks, error);
}

void stand_release(Stand *stand) {
    hooks_destroy(stand->hooks);
    if (stand->bench.pipeline) {
        workbench_release(&stand->bench);
        pipeline_destroy(stand->bench.pipeline);
    }
    buffer_release(&stand->trace.results);
    g_free(stand->cache_scope);
}

bool stand_take(Stand *stand, guint index, Error *error) {
    Workbench *bench = &stand->bench;
    batch_truncate(&bench->batch, 0);
    trace_reset(&stand->trace);
    bench->index = index;
    bench->item = tray_item(bench->sink.tray, index);
    bench->results = 0;
    bench->phase = SKIP_IN_PROCESS;
    return duty_methods(stand->assignment.duty)->take(bench, error);
}
