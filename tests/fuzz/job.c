// A job file, from its text to the steps as they are bound. Nothing of it runs but its scripts' top levels.
#include "reader_node/job/job.h"
#include "tests/fuzz/target.h"

#include <sys/mman.h>

static void sow_jobs(GPtrArray *seeds) {
    sow_text(seeds, "job: j\n"
                    "params: {from: {type: date, default: 2024-01-01}, n: {type: decimal, default: 1.5},\n"
                    "  s: {default: x, identifying: false}}\n"
                    "steps:\n"
                    "  - name: a\n"
                    "    read: {collection: a.b, filter: &f {t: {$gte: \"${params.from}\"}}}\n"
                    "    partition: {field: t, by: [month, day], from: \"${params.from}\", timezone: +09}\n"
                    "    process:\n"
                    "      - $match: {s: {$regex: \"^${params.s}\"}}\n"
                    "      - $set: {p: \"${partition.name}\", n: [\"${params.n}\", 0x1f, ~, .inf]}\n"
                    "    write: {collection: a.c, mode: rebuild, scope: *f}\n");
    sow_text(seeds, "job: j\n"
                    "steps:\n"
                    "- name: a\n"
                    "  task: {database: a, command: {ping: {$numberLong: '1'}, at: {$date: 2024-01-01}}}\n"
                    "  next: {FAILED: c, '*': b, 'x?': end}\n"
                    "- {name: b, pause: !!str wait, start_limit: 2, run_on_restart: true}\n"
                    "- name: c\n"
                    "  parallel:\n"
                    "  - - {name: d, task: {exec: ['true', '${steps.a.written}', '${job.x}']}}\n"
                    "  - - name: e # comment\n"
                    "      task:\n"
                    "        lua: |\n"
                    "          function execute() end\n");
    sow_text(seeds,
             "{\"job\": \"j\", \"steps\": [{\"name\": \"a\", \"skip_limit\": \"${job.n}\", \"read\": "
             "{\"file\": \"*.csv\", \"types\": {\"\\u00e9\": \"int\"}}, \"process\": [{\"$set\": {\"a\": "
             "{\"$binary\": {\"base64\": \"AA==\", \"subType\": \"00\"}}, \"b\": {\"$oid\": "
             "\"0123456789abcdef01234567\"}}}], \"write\": {\"file\": \"${step.x}.jsonl\"}}]}");
}

// In memory, where a relative path finds no file of the machine's.
static void run_job(GBytes *input) {
    size_t size = 0;
    const void *text = g_bytes_get_data(input, &size);
    int file = memfd_create("job", 0);
    REQUIRE(file >= 0 && write(file, text, size) == (ssize_t)size);
    g_autofree char *path = g_strdup_printf("/proc/self/fd/%d", file);
    Error error = {};
    g_autoptr(Job) job = job_load(path, nullptr, nullptr, &error);
    close(file);
    REQUIRE(job || (error.kind == ERROR_USAGE && error.message[0]));
    for (size_t index = 0; job && index < job_step_count(job); index++) {
        g_autoptr(bson_t) shown = job_show_step(job, index, &error);
        g_autoptr(bson_t) bound = job_bind_document(job, index, &error);
        g_autoptr(StepDefinition) step = job_bind_step(job, index, &error);
        job_locate_error(job, index, "write.key", &error);
    }
}

const FuzzTarget JOB_TARGET = {"job", sow_jobs, run_job, false};
