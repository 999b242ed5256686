#include "reader_node/command/children.h"
#include "reader_node/command/command.h"
#include "reader_node/metrics.h"
#include "shared/node/stop.h"

ExitCode command_run(const Invocation *invocation) {
    stop_on_signals();
    Settings settings = invocation->settings;
    Error error = {};
    g_autoptr(Job) job =
        launcher_load_job(&settings, invocation->operands[0], invocation->operands + 1, &error);
    g_autoptr(Exporter) exporter = job ? reader_exporter_new(&settings, &error) : nullptr;
    if (!exporter) {
        return startup_failed(&error);
    }
    g_autoptr(Children) children = nullptr;
    if (!settings.broker && launcher_needs_broker(job)) {
        children = children_new(&settings, &error);
        if (!children) {
            return startup_failed(&error);
        }
        settings.broker = children_endpoint(children);
    }
    return launcher_run(&settings, job, invocation_has(invocation, "--again"));
}
