#include "reader_node/command/children.h"
#include "reader_node/command/command.h"
#include "reader_node/job/outline.h"
#include "shared/node/stop.h"

static bool needs_broker(const Job *job) {
    for (size_t index = 0; index < job_step_count(job); index++) {
        if (job_step(job, index)->kind != STEP_CHUNK) {
            continue;
        }
        g_autoptr(StepDefinition) step = job_bind_step(job, index, &(Error){});
        if (!step || step->partition.handler != HANDLER_LOCAL) {
            return true;
        }
    }
    return false;
}

ExitCode command_run(const Invocation *invocation) {
    stop_on_signals();
    Settings settings = invocation->settings;
    Error error = {};
    g_autoptr(Job) job =
        launcher_load_job(&settings, invocation->operands[0], invocation->operands + 1, &error);
    if (!job) {
        return startup_failed(&error);
    }
    g_autoptr(Children) children = nullptr;
    if (!settings.broker && needs_broker(job)) {
        children = children_new(&settings, &error);
        if (!children) {
            return startup_failed(&error);
        }
        settings.broker = children_endpoint(children);
    }
    return launcher_run(&settings, job, invocation_has(invocation, "--again"));
}
