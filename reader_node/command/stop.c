#include "reader_node/command/command.h"
#include "reader_node/command/terminal.h"
#include "reader_node/repository/orders.h"

ExitCode command_stop(const Invocation *invocation) {
    Error error = {};
    g_autoptr(Execution) execution = execution_visit(&invocation->settings, invocation->operands[0], &error);
    bool running = false;
    if (!execution || !order_stop(execution, &running, &error)) {
        return startup_failed(&error);
    }
    print_line(running
                   ? "Instance %s will stop once the work in hand is finished; its `run` command resumes it."
                   : "Nothing to stop: instance %s is not running. `chunkline status` lists what runs.",
               execution->instance);
    return EXIT_COMPLETED;
}
