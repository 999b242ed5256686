#include "reader_node/command/command.h"
#include "reader_node/command/graph.h"
#include "reader_node/flow/preflight.h"
#include "reader_node/job/routes.h"
#include "reader_node/partition/partitioner.h"
#include "reader_node/target/publishing.h"

static void print_value(const char *label, Value value) {
    if (value.type == BSON_TYPE_UTF8 || !value_empty(value)) {
        g_autofree char *json = value_json(value);
        printf("  %-10s %s\n", label, json);
    }
}

static void print_definition(const StepDefinition *step) {
    Value document = value_of_bson(step->document);
    if (step->source.database) {
        g_autofree char *source = namespace_describe(&step->source);
        printf("  %-10s %s\n", "read", source);
    } else {
        print_value("read", value_field(document, "read"));
    }
    print_value("filter", step->filter);
    print_value("partition", value_field(document, "partition"));
    FOR_EACH_FIELD (stage, step->process) {
        print_value("process", stage.value);
    }
    if (!step->target.database) {
        print_value("write", value_field(document, "write"));
        return;
    }
    g_autofree char *target = namespace_describe(&step->target);
    printf("  %-10s %s\n", write_mode_name(step->mode), target);
    if (!value_missing(step->scope)) {
        print_value("scope", step->scope);
        printf("  %-10s in one transaction up to %" PRId64 " old and new rows or %" PRId64
               " MiB; past that in batches, during which each row is the old or the new one\n",
               "published", PUBLISHED_ROWS, PUBLISHED_BYTES >> 20);
    }
    if (step->mode == WRITE_UPSERT || step->mode == WRITE_DELETE) {
        g_autofree char *key = g_strjoinv(", ", step->key);
        printf("  %-10s %s\n", "key", key);
    }
}

static bool print_partitions(const Survey *survey, Error *error) {
    g_autoptr(Plan) plan = plan_new("");
    if (!partitioner_plan(survey, nullptr, plan, error)) {
        return false;
    }
    guint count = plan->partitions->len;
    printf("  %-10s %u", step_reads_files(survey->step) ? "files" : "partitions", count);
    if (count > 0) {
        const Partition *first = plan->partitions->pdata[0];
        const Partition *last = plan->partitions->pdata[count - 1];
        printf(", %s%s%s", first->name, count > 1 ? " to " : "", count > 1 ? last->name : "");
    }
    putchar('\n');
    return true;
}

static bool print_survey(const Job *job, size_t index, Error *error) {
    g_autoptr(Survey) survey = survey_new(job, index, error);
    if (!survey) {
        return false;
    }
    int64_t items = survey_estimate_items(survey);
    if (items >= 0) {
        printf("  %-10s about %" PRId64 "\n", "items", items);
    }
    if (!value_missing(survey->field_index)) {
        printf("  %-10s %s\n", "index", value_text(value_field(survey->field_index, "name")));
    }
    static const char *const PATHS[] = {[PATH_TRANSACTION] = "one transaction a chunk",
                                        [PATH_BY_KEY] = "plain inserts into a staging collection",
                                        [PATH_RETURN] = "pieces of a temporary file, encoded"};
    printf("  %-10s %s, %s\n", "commits", PATHS[survey->path],
           survey->ordered ? "one at a time, because two items may have the same key" : "side by side");
    // Only a run calls a custom partitioner's script.
    return !(survey->step->partition.field || step_reads_files(survey->step)) ||
           print_partitions(survey, error);
}

// For the steps that have no definition, or none yet.
static void print_as_written(Value step) {
    for (const char *const *key = WORD_LIST("read", "partition", "process", "write", "task", "pause"); *key;
         key++) {
        print_value(*key, value_field(step, *key));
    }
}

static void print_flow(const Job *job, const FlowStep *step, Value shown) {
    for (size_t number = 0; number < step->branches->len; number++) {
        printf("  %-10s", "branch");
        size_t first = index_at(step->branches, number);
        for (size_t index = first; index != NO_STEP; index = job_step(job, index)->below) {
            printf("%s %s", index == first ? "" : ",", job_step(job, index)->name);
        }
        putchar('\n');
    }
    FOR_EACH_FIELD (script, value_field(shown, "listeners")) {
        printf("  %-10s %s\n", "listener", value_text(value_field(script.value, "name")));
    }
    if (step->start_limit > 0) {
        printf("  %-10s %" PRId64 " at most\n", "starts", step->start_limit);
    }
    if (step->run_on_restart) {
        printf("  %-10s %s\n", "restart", "runs it afresh");
    }
    for (size_t position = 0; position < step->routes->len; position++) {
        const Route *route = route_at(step, position);
        printf("  %-10s %s%s%s\n", "next", route->target->text->str, route->pattern ? " on " : "",
               route->pattern ? route->pattern : "");
    }
}

// `written` holds the targets of the steps so far, which need not exist yet.
static bool print_chunk_step(const Job *job, size_t index, bool offline, GHashTable *written, Error *error) {
    g_autoptr(StepDefinition) step = job_bind_step(job, index, error);
    if (!step) {
        return false;
    }
    print_definition(step);
    g_autofree char *source = step->source.database ? namespace_describe(&step->source) : nullptr;
    bool waits =
        (source && g_hash_table_contains(written, source)) || preflight_must_wait(job, nullptr, index);
    if (step->target.database) {
        g_hash_table_add(written, namespace_describe(&step->target));
    }
    if (!offline && waits) {
        printf("  %-10s %s\n", "checked", "against the database when it starts");
    }
    return offline || waits || print_survey(job, index, error);
}

static bool print_step(const Job *job, size_t index, bool offline, GHashTable *written, Error *error) {
    const FlowStep *step = job_step(job, index);
    g_autoptr(bson_t) shown = job_show_step(job, index, error);
    if (!shown) {
        return false;
    }
    printf("\nstep %s\n", step->name);
    if (step->kind != STEP_CHUNK || job_step_is_late(job, index, "")) {
        print_as_written(value_of_bson(shown));
    } else if (!print_chunk_step(job, index, offline, written, error)) {
        return false;
    }
    print_flow(job, step, value_of_bson(shown));
    return true;
}

ExitCode command_check(const Invocation *invocation) {
    Error error = {};
    g_autoptr(Job) job =
        launcher_load_job(&invocation->settings, invocation->operands[0], invocation->operands + 1, &error);
    if (!job) {
        return startup_failed(&error);
    }
    if (invocation_has(invocation, "--graph")) {
        g_autofree char *graph = graph_draw(job);
        printf("%s", graph);
        return EXIT_COMPLETED;
    }
    printf("job %s\n", job_name(job));
    print_value("params", value_of_bson(job_parameters(job)));
    g_autoptr(GHashTable) written = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    for (size_t index = 0; index < job_step_count(job); index++) {
        if (!print_step(job, index, invocation_has(invocation, "--offline"), written, &error)) {
            return startup_failed(&error);
        }
    }
    return EXIT_COMPLETED;
}
