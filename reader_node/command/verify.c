#include "reader_node/verify/verify.h"
#include "reader_node/command/command.h"

ExitCode command_verify(const Invocation *invocation) {
    Error error = {};
    g_autoptr(Job) job =
        launcher_load_job(&invocation->settings, invocation->operands[0], invocation->operands + 1, &error);
    return job ? verify_job(&invocation->settings, job) : startup_failed(&error);
}
