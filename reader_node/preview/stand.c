#include "reader_node/preview/stand.h"

#include "shared/work/surround.h"

static Assignment assignment_for(const Sample *sample, const Partition *partition, const char *instance) {
    const Survey *survey = sample->survey;
    Duty of_items = survey->groups ? DUTY_FOLD : DUTY_WRITE;
    return (Assignment){.job = job_name(survey->job),
                        .instance = instance,
                        .params = value_of_bson(job_parameters(survey->job)),
                        .now = sample->now,
                        .duty = partition ? of_items : DUTY_MERGE,
                        .partition_name = partition ? partition->name : nullptr,
                        .context = partition ? value_of_bson(partition->context) : (Value){}};
}

bool stand_open(Stand *stand, const Sample *sample, const Portion *portion, const char *instance,
                Neighbours *neighbours, Error *error) {
    const StepDefinition *step = portion->step;
    Pipeline *pipeline = pipeline_new(step->process, error);
    if (!pipeline) {
        return false;
    }
    stand->assignment = assignment_for(sample, portion->partition, instance);
    stand->bench =
        (Workbench){.sink = {.step = step, .assignment = &stand->assignment, .tray = &portion->tray},
                    .pipeline = pipeline,
                    .batch = batch_new(sample->id_seed),
                    .skips = skips_new(),
                    .encoder = step_writes_file(step) ? encoder_new(&step->output) : nullptr};
    surround_pipeline(pipeline, step, &stand->assignment,
                      (Database){neighbours_find, neighbours, .cache_scope = sample->survey->step->name});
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
