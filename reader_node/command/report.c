#include "reader_node/report/report.h"
#include "reader_node/command/command.h"
#include "reader_node/command/printing.h"

#include <errno.h>
#include <signal.h>

ExitCode command_report(const Invocation *invocation) {
    signal(SIGPIPE, SIG_IGN);
    Error error = {};
    g_autoptr(Execution) visit = execution_visit(&invocation->settings, invocation->operands[0], &error);
    g_autofree char *html = visit ? report_write(visit, &error) : nullptr;
    if (!html) {
        return startup_failed(&error);
    }
    return printing_conclude(fputs(html, stdout) == EOF ? errno : 0);
}
