#include "tests/support/job_text.h"

#include "tests/support/files.h"

static Job *load(const char *text, Given given, Error *error) {
    char *folder = scratch_new();
    g_autofree char *path = file_put(folder, "job.yaml", text);
    Job *job = job_load(path, given.assignments, given.environment, error);
    scratch_remove(folder);
    return job;
}

Job *job_from_text(const char *text, Given given) {
    Error error = {};
    Job *job = load(text, given, &error);
    assert_string_equal(error.message, "");
    assert_non_null(job);
    return job;
}

void assert_job_refused(const char *text, Given given, const char *part) {
    Error error = {};
    g_autoptr(Job) job = load(text, given, &error);
    assert_contains(error.message, part);
    assert_true(job == nullptr);
    assert_int_equal(error.kind, ERROR_USAGE);
}

void assert_value_at(const bson_t *document, const char *path, const char *expected) {
    g_autoptr(bson_t) holder = json("{'value': %s}", expected);
    Value actual = value_at_path(value_of_bson(document), path);
    if (!value_identical(actual, value_field(value_of_bson(holder), "value"))) {
        g_autofree char *text = value_json(actual);
        fail_msg("expected %s at %s, but found the %s %s", expected, path, value_type_name(actual), text);
    }
}

void assert_step_has(const char *text, Given given, const char *path, const char *expected) {
    g_autoptr(Job) job = job_from_text(text, given);
    g_autoptr(StepDefinition) step = job_bind_step(job, 0, &(Error){});
    assert_value_at(step->document, path, expected);
}
