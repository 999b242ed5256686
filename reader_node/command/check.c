#include "reader_node/command/command.h"
#include "reader_node/partition/partitioner.h"
#include "reader_node/target/publishing.h"

static void print_value(const char *label, Value value) {
    if (!value_empty(value)) {
        g_autofree char *json = value_json(value);
        printf("  %-10s %s\n", label, json);
    }
}

static void print_step(const StepDefinition *step) {
    g_autofree char *source = namespace_describe(&step->source);
    g_autofree char *target = namespace_describe(&step->target);
    printf("\nstep %s\n  %-10s %s\n", step->name, "read", source);
    print_value("filter", step->filter);
    print_value("partition", value_field(value_of_bson(step->document), "partition"));
    FOR_EACH_FIELD (stage, step->process) {
        print_value("process", stage.value);
    }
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
    printf("  %-10s %u", "partitions", count);
    if (count > 0) {
        const Partition *first = plan->partitions->pdata[0];
        const Partition *last = plan->partitions->pdata[count - 1];
        printf(", %s to %s", first->name, last->name);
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
    printf("  %-10s %s, %s\n", "commits",
           survey->path == PATH_BY_KEY ? "plain inserts into a staging collection"
                                       : "one transaction a chunk",
           survey->ordered ? "one at a time, because two items may have the same key" : "side by side");
    return survey->step->partition.by == SPLIT_NONE || print_partitions(survey, error);
}

ExitCode command_check(const Invocation *invocation) {
    Error error = {};
    g_autoptr(Job) job =
        launcher_load_job(&invocation->settings, invocation->operands[0], invocation->operands + 1, &error);
    if (!job) {
        return startup_failed(&error);
    }
    printf("job %s\n", job_name(job));
    print_value("params", value_of_bson(job_parameters(job)));
    g_autoptr(GHashTable) written = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    for (size_t index = 0; index < job_step_count(job); index++) {
        g_autoptr(StepDefinition) step = job_bind_step(job, index, &error);
        if (!step) {
            return startup_failed(&error);
        }
        print_step(step);
        // What an earlier step writes need not exist yet.
        g_autofree char *source = namespace_describe(&step->source);
        if (!invocation_has(invocation, "--offline") && !g_hash_table_contains(written, source) &&
            !print_survey(job, index, &error)) {
            return startup_failed(&error);
        }
        g_hash_table_add(written, namespace_describe(&step->target));
    }
    return EXIT_COMPLETED;
}
