#include "reader_node/verify/verify.h"
#include "reader_node/command/command.h"
#include "reader_node/job/outline.h"
#include "shared/step/keys.h"

static bool check_has_step(const Job *job, const char *name, Error *error) {
    g_autofree const char **names = g_new0(const char *, job_step_count(job) + 1);
    for (size_t index = 0; index < job_step_count(job); index++) {
        names[index] = job_step(job, index)->name;
    }
    return vocabulary_find(&(Vocabulary){.what = "step", .known = names}, name, nullptr, nullptr, error);
}

ExitCode command_verify(const Invocation *invocation) {
    Error error = {};
    const char *only = invocation_value(invocation, "--step=");
    g_autoptr(Job) job =
        launcher_load_job(&invocation->settings, invocation->operands[0], invocation->operands + 1, &error);
    return job && (!only || check_has_step(job, only, &error)) ? verify_job(&invocation->settings, job, only)
                                                               : startup_failed(&error);
}
