#include "tests/simulation/reader.h"

#include "reader_node/partition/partitioner.h"
#include "reader_node/replay/recipe.h"
#include "reader_node/script/listeners.h"
#include "reader_node/step/chunk_step.h"
#include "reader_node/step/resumption.h"
#include "tests/simulation/stand_ins/replace.h"
#include "tests/simulation/world/world.h"

REPLACE(job_parameters);
const bson_t *simulated_job_parameters(const Job *) {
    static bson_t none = BSON_INITIALIZER;
    return &none;
}

REPLACE(partitioner_plan);
bool simulated_partitioner_plan(const Survey *, const LogScope *, Plan *plan, Error *) {
    const Scenario *scenario = &world.scenario;
    g_autoptr(GPtrArray) cuts = document_list_new();
    for (int32_t index = 0; index <= scenario->partitions; index++) {
        bool is_open = index == 0 || index == scenario->partitions;
        g_ptr_array_add(cuts, is_open ? bson_new() : BCON_NEW("id", BCON_INT32(scenario->cuts[index])));
    }
    plan_add_cuts(plan, cuts);
    for (guint number = 0; number < plan->partitions->len; number++) {
        ((Partition *)plan->partitions->pdata[number])->joins_next = scenario->joins_next[number];
    }
    return true;
}

REPLACE(survey_new);
Survey *simulated_survey_new(const Job *, size_t, Error *error) {
    const Scenario *scenario = &world.scenario;
    g_autoptr(bson_t) document = scenario_step(scenario);
    Connection *connection = &world.process->connection;
    Survey *survey = g_new(Survey, 1);
    *survey = (Survey){.step = step_definition_new(value_of_bson(document), error),
                       .source.collection = {connection, "simulated", "source"},
                       .target = {.collection = {connection, "simulated", "target"}, .entry = bson_new()},
                       .output_path = scenario->path == PATH_RETURN ? g_strdup("target.jsonl") : nullptr,
                       .shard_key = bson_new(),
                       .path = scenario->path,
                       .ordered = scenario->ordered};
    if (!survey->step) {
        g_error("the scenario's step is refused: %s", error->message);
    }
    return survey;
}

REPLACE(resumption_fields);
bson_t *simulated_resumption_fields(const Survey *) {
    return BCON_NEW("definition", "{", "}");
}

REPLACE(resumption_check_definition);
bool simulated_resumption_check_definition(const Job *, size_t, const StepDefinition *, const bson_t *,
                                           Error *) {
    return true;
}

REPLACE(resumption_check_collections);
bool simulated_resumption_check_collections(const Survey *, const bson_t *, Error *) {
    return true;
}

REPLACE(recipe_store);
bool simulated_recipe_store(StepRun *, Error *) {
    return true;
}

static Status take_turn(const Execution *execution, Counts *counts, Error *error) {
    g_autoptr(JobContext) context = job_context_new();
    g_auto(Turn) turn = {.execution = execution,
                         .job = context,
                         .scope = {"simulation", execution->instance, "copy"},
                         .memory_bytes = world.scenario.reader_bytes,
                         .context = bson_new()};
    g_autoptr(Listeners) listeners = listeners_new(&turn, (Value){}, (Value){}, error);
    turn.listeners = listeners;
    g_autoptr(bson_t) record = step_record_read(execution, turn.scope.step, error);
    if (!record) {
        return STATUS_FAILED;
    }
    *counts = turn.counts = counts_from(value_field(value_of_bson(record), "counts"));
    if (has_status(record, STATUS_COMPLETED)) {
        return STATUS_COMPLETED;
    }
    if (!turn_save_with(&turn, outcome_fields(STATUS_STARTED, nullptr), error)) {
        return STATUS_FAILED;
    }
    Status status = chunk_step_run(&turn, error);
    if (status != STATUS_COMPLETED) {
        return status;
    }
    *counts = turn.counts;
    bson_t *outcome = outcome_fields(status, nullptr);
    counts_append_to(outcome, counts);
    return turn_save_with(&turn, outcome, error) ? status : STATUS_FAILED;
}

Status reader_run(Counts *counts, Error *error) {
    Process *process = world.process;
    g_autoptr(Execution) execution = g_new(Execution, 1);
    *execution = (Execution){.settings = &process->settings,
                             .key = g_strdup("job"),
                             .instance = g_strdup("job-1"),
                             .owner = g_strdup(process->name)};
    if (!repository_open(&execution->repository, &process->settings, error) ||
        !execution_lock_visited(execution, error)) {
        return STATUS_FAILED;
    }
    process->term = execution->term;
    return take_turn(execution, counts, error);
}
