#include "reader_node/task/program_output.h"

#include <sys/ioctl.h>

static void log_line(ProgramOutput *output, size_t length) {
    g_autofree char *line = g_strchomp(g_utf8_make_valid(output->pending, (gssize)length));
    if (*line) {
        LOG_EVENT("task.output", output->scope, BCON_NEW("stream", BCON_UTF8(output->stream)), "%s", line);
        g_free(output->last_line);
        output->last_line = g_steal_pointer(&line);
    }
}

// The length of the first line with its end, or 0 while more of it may come.
static size_t first_line_length(const ProgramOutput *output) {
    for (size_t index = 0; index < output->length; index++) {
        if (output->pending[index] == '\n' || output->pending[index] == '\r') {
            return index + 1;
        }
    }
    if (output->length < sizeof output->pending) {
        return 0;
    }
    // Between two characters.
    const char *lead =
        g_utf8_find_prev_char(output->pending + output->length - 4, output->pending + output->length);
    return lead ? (size_t)(lead - output->pending) : MAX_OUTPUT_LINE_BYTES;
}

static void close_pipe(ProgramOutput *output) {
    log_line(output, output->length);
    close(output->pipe);
    output->pipe = -1;
}

size_t program_output_read(ProgramOutput *output) {
    ssize_t taken = TEMP_FAILURE_RETRY(
        read(output->pipe, output->pending + output->length, sizeof output->pending - output->length));
    if (taken <= 0) {
        close_pipe(output);
        return 0;
    }
    output->length += (size_t)taken;
    for (size_t length = first_line_length(output); length > 0; length = first_line_length(output)) {
        log_line(output, length);
        output->length -= length;
        memmove(output->pending, output->pending + length, output->length);
    }
    return (size_t)taken;
}

void program_output_finish(ProgramOutput *output) {
    int waiting = 0;
    if (output->pipe >= 0) {
        ioctl(output->pipe, FIONREAD, &waiting);
    }
    while (output->pipe >= 0 && waiting > 0) {
        waiting -= (int)program_output_read(output);
    }
    if (output->pipe >= 0) {
        close_pipe(output);
    }
}
