#include "reader_node/verify/scratch_file.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <unistd.h>

// /tmp often lies in memory.
static const char *folder() {
    const char *chosen = g_getenv("TMPDIR");
    return chosen && *chosen ? chosen : "/var/tmp";
}

bool scratch_file_fail(Error *error) {
    return FAIL(error, ERROR_PERMANENT,
                "cannot use a temporary file in %s: %s; name another folder in TMPDIR", folder(),
                g_strerror(errno));
}

int scratch_file_open(Error *error) {
    g_autofree char *path = g_build_filename(folder(), "chunkline-verify-XXXXXX", nullptr);
    int descriptor = mkostemp(path, O_CLOEXEC);
    if (descriptor < 0) {
        scratch_file_fail(error);
    } else {
        unlink(path);
    }
    return descriptor;
}
