#include "reader_node/launcher.h"
#include "reader_node/metrics.h"
#include "shared/node/stop.h"
#include "shared/wire/security.h"

static Job *configure(Settings *settings, Error *error) {
    g_autofree char *endpoint =
        launcher_configure(settings, error) ? security_endpoint(settings, error) : nullptr;
    if (endpoint && !settings->job) {
        error_set(error, ERROR_USAGE, nullptr, "CHUNKLINE_JOB is not set; expected the path of a job file");
    }
    return endpoint && settings->job
               ? launcher_load_job(settings, settings->job, (const char *[]){nullptr}, error)
               : nullptr;
}

int main(int argc, char **argv) {
    startup_answer_options(NODE_READER, "Runs or resumes the job in CHUNKLINE_JOB, then exits.", argc, argv);
    stop_on_signals();
    Settings settings;
    Error error = {};
    g_autoptr(Job) job = configure(&settings, &error);
    g_autoptr(Exporter) exporter = job ? reader_exporter_new(&settings, &error) : nullptr;
    return (int)(exporter ? launcher_run(&settings, job, false) : startup_failed(&error));
}
