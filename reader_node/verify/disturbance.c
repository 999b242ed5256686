#include "reader_node/verify/disturbance.h"

#include "reader_node/job/routes.h"
#include "shared/step/keys.h"
#include "shared/step/namespace.h"

#include <fnmatch.h>

static bool reads(const StepDefinition *step, const Namespace *name) {
    const Namespace *home = step_home(step);
    FOR_EACH_FIELD (stage, step->process) {
        const char *from = value_text(value_field(value_field(stage.value, "$lookup"), "from"));
        if (from && namespace_equal(name, &(Namespace){home->connection, home->database, (char *)from})) {
            return true;
        }
    }
    return !step_reads_files(step) && namespace_equal(name, &step->source);
}

static bool writes(const StepDefinition *step, const Namespace *name) {
    return !step_writes_file(step) && namespace_equal(name, &step->target);
}

static bool uses_file(const Subject *subject, const char *name) {
    const char *folder = job_folder(subject->survey->job);
    const char *input = subject->step->input.name.path;
    g_autofree char *path = g_canonicalize_filename(name, folder);
    g_autofree char *pattern = input ? g_canonicalize_filename(input, folder) : nullptr;
    return g_strcmp0(path, subject->survey->output_path) == 0 ||
           (pattern && fnmatch(pattern, path, FNM_PATHNAME) == 0);
}

static char *changed_by_chunks(const Subject *subject, size_t index) {
    const StepDefinition *step = subject->step;
    g_autoptr(StepDefinition) other = job_bind_step(subject->survey->job, index, &(Error){});
    bool is_itself = index == subject->survey->index;
    if (!other || step_writes_file(other)) {
        return other && !is_itself && uses_file(subject, other->output.name.path)
                   ? step_describe_target(other)
                   : nullptr;
    }
    // An insert leaves the documents that are there. The step itself may look up the target that it rebuilds.
    bool is_harmless =
        other->mode == WRITE_INSERT && (step->mode == WRITE_INSERT || step->mode == WRITE_UPSERT);
    bool writes_over = !is_itself && !is_harmless && writes(step, &other->target);
    return writes_over || reads(step, &other->target) ? step_describe_target(other) : nullptr;
}

static char *changed_by_task(const Subject *subject, size_t index) {
    g_autoptr(bson_t) step = job_bind_document(subject->survey->job, index, &(Error){});
    Value task = step ? value_field(value_of_bson(step), "task") : (Value){};
    Field command = {};
    if (!value_next_field(value_field(task, "command"), &command) || !value_text(command.value) ||
        !g_strv_contains(WORD_LIST("insert", "update", "delete", "findAndModify", "drop"), command.name)) {
        return nullptr;
    }
    Namespace name = {.database = g_strdup(value_text(value_field(task, "database"))),
                      .collection = g_strdup(value_text(command.value))};
    bool is_used = name.database && namespace_read_connection(task, &name, &(Error){}) &&
                   (reads(subject->step, &name) || writes(subject->step, &name));
    char *described = is_used ? namespace_describe(&name) : nullptr;
    namespace_release(&name);
    return described;
}

char *disturbance_find(const Subject *subject) {
    const Standing *standing = subject->standing;
    const Job *job = subject->survey->job;
    g_autofree bool *earlier = routes_earlier_steps(job_outline(job), subject->survey->index);
    for (size_t index = 0; index < job_step_count(job); index++) {
        const FlowStep *step = job_step(job, index);
        bool has_run = !standing->execution->instance || !bson_empty(standing_record(standing, index));
        if (earlier[index] || !has_run || (step->kind != STEP_CHUNK && step->kind != STEP_TASK)) {
            continue;
        }
        // Without its late values, it is taken as it stands.
        bson_destroy(standing_bind(standing, index, standing_field(standing, index, "context"), &(Error){}));
        g_autofree char *changed =
            (step->kind == STEP_CHUNK ? changed_by_chunks : changed_by_task)(subject, index);
        if (changed) {
            return g_strdup_printf("the step `%s` changes %s", step->name, changed);
        }
    }
    return nullptr;
}
