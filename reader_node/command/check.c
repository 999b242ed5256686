#include "reader_node/command/command.h"
#include "reader_node/command/graph.h"
#include "reader_node/command/terminal.h"
#include "reader_node/job/routes.h"
#include "reader_node/preview/dependency.h"
#include "reader_node/preview/forecast.h"
#include "reader_node/target/publishing.h"

static void print_value(const char *label, Value value) {
    if (value.type == BSON_TYPE_UTF8 || !value_empty(value)) {
        g_autofree char *json = value_json(value);
        print_row(label, "%s", json);
    }
}

static void print_definition(const StepDefinition *step) {
    Value document = value_of_bson(step->document);
    if (step->source.database) {
        g_autofree char *source = namespace_describe(&step->source);
        print_row("read", "%s", source);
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
    print_row(write_mode_name(step->mode), "%s", target);
    if (!value_missing(step->scope)) {
        print_value("scope", step->scope);
        print_row("published",
                  "in one transaction up to %" PRId64 " old and new rows or %" PRId64
                  " MiB; past that in batches, during which each row is the old or the new one",
                  PUBLISHED_ROWS, PUBLISHED_BYTES >> 20);
    }
    if (step->mode == WRITE_UPSERT || step->mode == WRITE_DELETE) {
        g_autofree char *key = g_strjoinv(", ", step->key);
        print_row("key", "%s", key);
    }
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
        print_row("listener", "%s", value_text(value_field(script.value, "name")));
    }
    if (step->start_limit > 0) {
        print_row("starts", "%" PRId64 " at most", step->start_limit);
    }
    if (step->run_on_restart) {
        print_row("restart", "%s", "runs it afresh");
    }
    for (size_t position = 0; position < step->routes->len; position++) {
        const Route *route = route_at(step, position);
        print_row("next", "%s%s%s", route->target->text->str, route->pattern ? " on " : "",
                  route->pattern ? route->pattern : "");
    }
}

static bool print_chunk_step(const Invocation *invocation, const Job *job, size_t index, Error *error) {
    g_autoptr(StepDefinition) step = job_bind_step(job, index, error);
    if (!step) {
        return false;
    }
    print_definition(step);
    if (invocation_has(invocation, "--offline")) {
        return true;
    }
    g_autofree char *dependency = dependency_describe(job, index, step);
    g_autoptr(Survey) survey = survey_new(job, index, error);
    if (!survey && dependency_excuses(dependency, error)) {
        print_row("checked", "against the database when it starts, as %s", dependency);
        print_row("for now", "%s", error->message);
        return true;
    }
    if (survey && dependency) {
        print_row("checked", "against the database as it is now; %s", dependency);
    }
    return survey && forecast_print(survey, invocation_has(invocation, "--partitions"), error);
}

static bool print_step(const Invocation *invocation, const Job *job, size_t index, Error *error) {
    const FlowStep *step = job_step(job, index);
    g_autoptr(bson_t) shown = job_show_step(job, index, error);
    if (!shown) {
        return false;
    }
    printf("\nstep %s\n", step->name);
    if (step->kind != STEP_CHUNK || job_step_is_late(job, index, "")) {
        print_as_written(value_of_bson(shown));
        if (step->kind == STEP_CHUNK) {
            print_row("checked", "against the database when it starts, as its values are bound then");
        }
    } else if (!print_chunk_step(invocation, job, index, error)) {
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
    for (size_t index = 0; index < job_step_count(job); index++) {
        if (!print_step(invocation, job, index, &error)) {
            return startup_failed(&error);
        }
    }
    return EXIT_COMPLETED;
}
