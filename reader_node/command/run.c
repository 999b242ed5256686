#include "reader_node/command/children.h"
#include "reader_node/command/command.h"
#include "shared/node/stop.h"

ExitCode command_run(const Invocation *invocation) {
    stop_on_signals();
    Settings settings = invocation->settings;
    Error error = {};
    g_autoptr(Job) job =
        launcher_load_job(&settings, invocation->operands[0], invocation->operands + 1, &error);
    g_autoptr(Children) children = job && !settings.broker ? children_new(&settings, &error) : nullptr;
    if (children) {
        settings.broker = children_endpoint(children);
    }
    return job && settings.broker ? launcher_run(&settings, job, invocation->flag) : startup_failed(&error);
}
