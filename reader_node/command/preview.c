#include "reader_node/command/command.h"
#include "reader_node/command/terminal.h"
#include "reader_node/job/outline.h"
#include "reader_node/preview/account.h"
#include "reader_node/preview/dependency.h"
#include "reader_node/preview/trial.h"
#include "reader_node/repository/execution.h"
#include "reader_node/step/chunk_step.h"
#include "shared/base/spelling.h"

constexpr int64_t DEFAULT_ITEMS = 5;
constexpr int64_t MOST_ITEMS = 1000;

typedef struct {
    Job *job;
    const char *step; // nullptr for all
    const char *partition;
    int64_t items;
    Execution *execution; // of the instance that `run` would work on
} Preview;

static void preview_release(Preview *preview) {
    g_clear_pointer(&preview->execution, execution_destroy);
    g_clear_pointer(&preview->job, job_destroy);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Preview, preview_release)

static bool read_options(Preview *preview, const Invocation *invocation, Error *error) {
    const char *items = invocation_value(invocation, "--items=");
    if (items && !g_ascii_string_to_signed(items, 10, 1, MOST_ITEMS, &preview->items, nullptr)) {
        return FAIL(error, ERROR_USAGE, "--items is `%s`; expected a number from 1 to %" PRId64, items,
                    MOST_ITEMS);
    }
    preview->step = invocation_value(invocation, "--step=");
    preview->partition = invocation_value(invocation, "--partition=");
    g_autoptr(GPtrArray) names = g_ptr_array_new_null_terminated(1, nullptr, true);
    size_t chunk_steps = 0;
    for (size_t index = 0; index < job_step_count(preview->job); index++) {
        g_ptr_array_add(names, job_step(preview->job, index)->name);
        chunk_steps += job_step(preview->job, index)->kind == STEP_CHUNK;
    }
    if (preview->step && !g_strv_contains((const char *const *)names->pdata, preview->step)) {
        g_autofree char *hint = spelling_hint(preview->step, (const char *const *)names->pdata);
        return FAIL(error, ERROR_USAGE, "the job has no step `%s`; %s", preview->step, hint);
    }
    return !preview->partition || preview->step || chunk_steps == 1 ||
           FAIL(error, ERROR_USAGE, "--partition needs --step, to say whose partition it is");
}

// Its id goes into the `_id`s that an upsert makes up, and its start is `$$NOW`.
static bool find_instance(Preview *preview, const Settings *settings, Error *error) {
    Execution *execution = preview->execution = execution_new(settings, preview->job, error);
    if (!execution) {
        return false;
    }
    bool completed = has_status(execution->newest, STATUS_COMPLETED);
    bool resumes = execution->instance && !completed && !has_status(execution->newest, STATUS_ABANDONED);
    print_line("job %s", job_name(preview->job));
    if (completed) {
        print_row("note", "instance %s has completed; this is what `run --again` would do",
                  execution->instance);
    } else if (resumes) {
        print_row("note",
                  "instance %s is unfinished; `run` resumes it, and leaves out the items that it has done",
                  execution->instance);
    }
    execution_choose_instance(execution, !resumes);
    return true;
}

static void print_preamble(const Sample *sample) {
    const StepDefinition *step = sample->survey->step;
    if (sample->items == 0) {
        print_row("sample", "%s",
                  sample->cut_short ? "no items" : "no items; the step would read none there");
    } else {
        print_row("sample", "%" PRId64 " item%s%s", sample->items, sample->items == 1 ? "" : "s",
                  sample->items < sample->wanted && !sample->cut_short ? "; there are no more" : "");
    }
    if (sample->cut_short) {
        print_row("cut short", "%s", sample->cut_short);
    }
    if (!value_empty(step->listeners)) {
        print_row("note", "listeners are not run, so ctx.job and ctx.step are empty");
    }
    if (step->mode == WRITE_REBUILD) {
        print_row("note", "the target's documents%s that no result replaces would be deleted",
                  value_missing(step->scope) ? "" : " in the scope");
    }
    if (step_writes_file(step) && g_file_test(sample->survey->output_path, G_FILE_TEST_EXISTS)) {
        print_row("note", "%s exists, and would be replaced", step->output.name.path);
    }
}

static void print_header(const StepDefinition *step) {
    FileOutput plain = step->output;
    plain.name.gzipped = plain.byte_order_mark = false;
    g_autoptr(Encoder) encoder = encoder_new(&plain);
    g_autoptr(GBytes) opening = encoder_opening(encoder);
    size_t size = 0;
    const uint8_t *bytes = g_bytes_get_data(opening, &size);
    if (size > 0) {
        print_record("  header     ", (Value){bytes, (uint32_t)size, BSON_TYPE_BINARY});
    }
}

static bool show_sample(const Preview *preview, const Survey *survey, Error *error) {
    g_autofree char *id_seed = chunk_step_id_seed(preview->execution, survey->step);
    g_auto(Sample) sample = {survey, id_seed, preview->execution->created_at, preview->items,
                             .only = preview->partition};
    if (!sample_take(&sample, error)) {
        return false;
    }
    print_preamble(&sample);
    if (step_writes_file(survey->step)) {
        print_header(survey->step);
    }
    return sample.items == 0 || trial_run(&sample, preview->execution->instance, error);
}

static bool show_chunk_step(const Preview *preview, size_t index, Error *error) {
    g_autoptr(StepDefinition) step = job_bind_step(preview->job, index, error);
    if (!step) {
        return false;
    }
    g_autofree char *description = chunk_step_describe(step);
    print_line("step %s: %s", step->name, description);
    if (step->partition.by == SPLIT_CUSTOM) {
        print_row("not shown", "a script lists its partitions, and only a run calls that");
        return true;
    }
    g_autofree char *dependency = dependency_describe(preview->job, index, step);
    g_autoptr(Survey) survey = survey_new(preview->job, index, error);
    if (!survey && dependency_excuses(dependency, error)) {
        print_row("not shown", "%s", dependency);
        print_row("for now", "%s", error->message);
        return true;
    }
    if (survey && dependency) {
        print_row("note", "this is from the data as it is now; %s", dependency);
    }
    return survey && show_sample(preview, survey, error);
}

static bool show_step(const Preview *preview, size_t index, Error *error) {
    static const char *const KINDS[] = {[STEP_CHUNK] =
                                            "not shown, as it has values that are bound when it starts",
                                        [STEP_TASK] = "a task, which is not run",
                                        [STEP_PAUSE] = "a pause",
                                        [STEP_PARALLEL] = "branches that run side by side"};
    const FlowStep *step = job_step(preview->job, index);
    putchar('\n');
    if (step->kind == STEP_CHUNK && !job_step_is_late(preview->job, index, "")) {
        return show_chunk_step(preview, index, error);
    }
    print_line("step %s: %s", step->name, KINDS[step->kind]);
    return true;
}

ExitCode command_preview(const Invocation *invocation) {
    Error error = {};
    g_auto(Preview) preview = {.job = launcher_load_job(&invocation->settings, invocation->operands[0],
                                                        invocation->operands + 1, &error),
                               .items = DEFAULT_ITEMS};
    if (!preview.job || !read_options(&preview, invocation, &error) ||
        !find_instance(&preview, &invocation->settings, &error)) {
        return startup_failed(&error);
    }
    ExitCode code = EXIT_COMPLETED;
    for (size_t index = 0; index < job_step_count(preview.job); index++) {
        bool is_wanted = !preview.step || g_str_equal(preview.step, job_step(preview.job, index)->name);
        if (is_wanted && !show_step(&preview, index, &error)) {
            print_row("failed", "%s", error.message);
            fflush(stdout);
            ExitCode failure = startup_failed(&error);
            code = MAX(code, failure);
        }
    }
    return code;
}
