#include "reader_node/command/printing.h"

#include <errno.h>

ExitCode printing_conclude(int refusal) {
    if (fflush(stdout) != 0) {
        refusal = errno;
    }
    if (refusal == 0 || refusal == EPIPE) {
        return EXIT_COMPLETED;
    }
    Error error = {};
    error_set(&error, ERROR_PERMANENT, nullptr, "cannot write the output: %s", g_strerror(refusal));
    return startup_failed(&error);
}
