// The reducer of a step that writes a file.
#include "reader_node/output/export.h"
#include "reader_node/step/chunk_step.h"
#include "reader_node/target/reducer.h"
#include <sys/stat.h>

static bool has_temporary_file(const StepRun *run) {
    g_autofree char *tag = export_tag(run->execution, run->scope.step);
    return output_file_kept(run->survey->output_path, tag) >= 0;
}

// The rename leaves no temporary file, and the record tells that from one that was lost.
static bool is_published(const StepRun *run) {
    Value size = step_run_field(run, "publishing");
    struct stat status;
    return size.type == BSON_TYPE_INT64 && !has_temporary_file(run) &&
           stat(run->survey->output_path, &status) == 0 && status.st_size == value_integer(size);
}

static bool begin(StepRun *run, Error *error) {
    run->is_published = is_published(run);
    if (run->is_published || has_temporary_file(run)) {
        return true;
    }
    if (!value_empty(step_run_field(run, "plans"))) {
        LOG_WARNING_EVENT("file.lost", &run->scope, nullptr,
                          "the unfinished %s is gone, so the step starts over", run->survey->output_path);
        if (!chunk_step_forget(run->execution, run->record, error) ||
            !step_run_store(run, BCON_NEW("plans", "{", "}", "publishing", BCON_NULL), error)) {
            return false;
        }
    }
    g_autofree char *tag = export_tag(run->execution, run->scope.step);
    g_autoptr(OutputFile) file = output_file_open(run->survey->output_path, tag, 0, error);
    return file;
}

static Status commit(StepRun *run, Error *error) {
    bool published =
        run->is_published ||
        (output_file_sync(run->output, error) &&
         step_run_store(run, BCON_NEW("publishing", BCON_INT64(output_file_size(run->output))), error) &&
         lease_confirm(run->execution->lease, error) && output_file_publish(run->output, error));
    return published ? STATUS_COMPLETED : STATUS_FAILED;
}

const Reducer FILE_REDUCER = {.begin = begin, .commit = commit};
