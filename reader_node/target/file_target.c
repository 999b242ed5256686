// The reducer of a step that writes a file.
#include "reader_node/output/export.h"
#include "reader_node/step/chunk_step.h"
#include "reader_node/target/reducer.h"
#include <sys/stat.h>

// -1 if there is no temporary file.
static int64_t kept_bytes(const StepRun *run) {
    g_autofree char *tag = export_tag(run->execution, run->scope.step);
    return output_file_kept(run->survey->output_path, tag);
}

// The bytes that the checkpoint counts on, or -1.
static int64_t needed_bytes(const StepRun *run, Error *error) {
    FOR_EACH_FIELD (plan, step_run_field(run, "plans")) {
        if (duty_gives_results((Duty)value_integer(value_field(plan.value, "duty")))) {
            g_autoptr(bson_t) last =
                store_find_one(run->execution->repository.partitions,
                               filter_id_prefix("plan", value_text(value_field(plan.value, "id"))),
                               BCON_NEW("sort", "{", "file_bytes", BCON_INT32(-1), "}"), error);
            return last ? value_integer(value_field(value_of_bson(last), "file_bytes")) : -1;
        }
    }
    return 0;
}

// The rename leaves no temporary file, and the record tells that from one that was lost.
static bool is_published(const StepRun *run) {
    Value size = step_run_field(run, "publishing");
    struct stat status;
    return size.type == BSON_TYPE_INT64 && kept_bytes(run) < 0 &&
           stat(run->survey->output_path, &status) == 0 && status.st_size == value_integer(size);
}

static bool begin(StepRun *run, Error *error) {
    run->is_published = is_published(run);
    int64_t needed = run->is_published ? 0 : needed_bytes(run, error);
    if (needed < 0) {
        return false;
    }
    if (MAX(kept_bytes(run), 0) >= needed && !value_integer(step_run_field(run, "starting_over"))) {
        return true;
    }
    LOG_WARNING_EVENT("file.lost", &run->scope, nullptr,
                      "the unfinished %s is gone or cut short, so the step starts over",
                      run->survey->output_path);
    return step_run_store(run, BCON_NEW("starting_over", BCON_BOOL(true), "publishing", BCON_NULL), error) &&
           chunk_step_forget(run->execution, run->record, true, error) &&
           step_run_store(run, BCON_NEW("starting_over", BCON_BOOL(false), "plans", "{", "}"), error);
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
