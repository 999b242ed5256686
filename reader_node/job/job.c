#include "reader_node/job/job.h"

#include "reader_node/job/late.h"
#include "reader_node/job/partition_scope.h"
#include "reader_node/job/routes.h"
#include "reader_node/job/scripts.h"
#include "reader_node/job/step_template.h"
#include "reader_node/job/yaml.h"

static const Vocabulary JOB_KEYS = {"top-level key", WORD_LIST("job", "params", "steps", "listeners")};

struct Job {
    char *path;
    char *folder;
    YamlNode *root;
    const char *name;
    Parameters *parameters;
    GPtrArray *outline;
    Bound listeners;
    bson_t *values;
    bson_t *identity;
};

static bool read_name(Job *job, Error *error) {
    const YamlNode *name = node_value(job->root, "job");
    if (!name || node_is_null(name)) {
        return FAIL_NEAR(error, job->root->position,
                         "`job` is missing; name the job, as in `job: ledger-copy`");
    }
    if (placeholder_in(name->text->str)) {
        return FAIL_NEAR(error, name->position, "%s", context_refusal(CONTEXT_NAME));
    }
    // A name that a NUL would cut short counts as none.
    job->name = strlen(name->text->str) == name->text->len ? name->text->str : "";
    return name_check(job->name, nullptr, error) || FAIL_LOCATED(error, name->position);
}

static bool read_top_level(Job *job, Error *error) {
    if (job->root->kind != NODE_MAPPING) {
        return FAIL_NEAR(error, job->root->position,
                         "a job file must be a mapping; give it `job` and `steps`");
    }
    if (!node_check_keys(job->root, &JOB_KEYS, error) || !read_name(job, error)) {
        return false;
    }
    const YamlNode *steps = node_value(job->root, "steps");
    if (!steps || steps->kind != NODE_LIST || steps->values->len == 0) {
        return FAIL_NEAR(error, (steps ? steps : job->root)->position,
                         "`steps` must list one step or more; start each with `- name: NAME`");
    }
    return true;
}

static StepTemplate *template_at(const Job *job, size_t index) {
    return job_step(job, index)->template;
}

static bool read_steps(Job *job, Error *error) {
    g_autoptr(YamlNode) listeners = scripts_read_listeners(job->root, nullptr, error);
    job->outline =
        listeners ? outline_read(node_value(job->root, "steps"), listeners, job->parameters, error) : nullptr;
    return job->outline && routes_link(job->outline, error) && late_check_sources(job->outline, error) &&
           bind_node(listeners, &(Bindings){}, CONTEXT_DATA, &job->listeners, error);
}

static bool read_job(Job *job, const char *const *assignments, const char *const *environment, Error *error) {
    job->root = yaml_read(job->path, error);
    if (!job->root || !read_top_level(job, error)) {
        return false;
    }
    job->parameters = parameters_new(job->root, assignments, environment, error);
    return job->parameters && read_steps(job, error);
}

static GTimeZone *first_named_zone(const Job *job) {
    for (size_t i = 0; i < job_step_count(job); i++) {
        if (node_at_path(template_at(job, i)->node, "partition.timezone")) {
            return template_at(job, i)->zone;
        }
    }
    return template_at(job, 0)->zone;
}

// A date with an offset and one without may be the same instant in one step's zone, and two in another's.
static void add_other_readings(Job *job, const StepTemplate *template) {
    g_autoptr(bson_t) readings = parameters_identity(job->parameters, template->zone);
    FOR_EACH_FIELD (reading, value_of_bson(readings)) {
        if (value_identical(reading.value, value_field(value_of_bson(job->identity), reading.name))) {
            continue;
        }
        g_autofree char *path = g_strconcat("params.", reading.name, nullptr);
        g_autofree char *name = g_strdup_printf("%s as %" PRId64, reading.name, value_integer(reading.value));
        if (node_find_placeholder(template->node, path) && !bson_has_field(job->identity, name)) {
            value_append_to(job->identity, name, reading.value);
        }
    }
}

Job *job_load(const char *path, const char *const *assignments, const char *const *environment,
              Error *error) {
    g_autofree char *absolute = g_canonicalize_filename(path, nullptr);
    Job *job = g_new(Job, 1);
    *job = (Job){.path = g_strdup(path), .folder = g_path_get_dirname(absolute)};
    if (!read_job(job, assignments, environment, error)) {
        job_destroy(job);
        return nullptr;
    }
    GTimeZone *zone = first_named_zone(job);
    job->values = parameters_values(job->parameters, zone);
    job->identity = parameters_identity(job->parameters, zone);
    for (size_t i = 0; i < job_step_count(job); i++) {
        add_other_readings(job, template_at(job, i));
    }
    return job;
}

void job_destroy(Job *job) {
    if (job) {
        bson_destroy(job->identity);
        bson_destroy(job->values);
        parameters_destroy(job->parameters);
        g_clear_pointer(&job->outline, g_ptr_array_unref);
        bound_release(&job->listeners);
        node_release(job->root);
        g_free(job->folder);
        g_free(job->path);
        g_free(job);
    }
}

const char *job_name(const Job *job) {
    return job->name;
}

const char *job_folder(const Job *job) {
    return job->folder;
}

const bson_t *job_parameters(const Job *job) {
    return job->values;
}

const bson_t *job_identity(const Job *job) {
    return job->identity;
}

Value job_listeners(const Job *job) {
    return job->listeners.value;
}

size_t job_step_count(const Job *job) {
    return job->outline->len;
}

const FlowStep *job_step(const Job *job, size_t index) {
    return outline_step(job->outline, index);
}

const GPtrArray *job_outline(const Job *job) {
    return job->outline;
}

StepDefinition *job_bind_step(const Job *job, size_t index, Error *error) {
    return job_bind_partition(job, index, (Value){}, error);
}

bson_t *job_bind_document(const Job *job, size_t index, Error *error) {
    g_auto(Bound) bound = {};
    return step_template_bind_node(template_at(job, index), (Value){}, &bound, error)
               ? value_to_bson(bound.value)
               : nullptr;
}

bson_t *job_show_step(const Job *job, size_t index, Error *error) {
    return step_template_show(template_at(job, index), error);
}

bool job_step_is_late(const Job *job, size_t index, const char *key_path) {
    return late_within(node_at_path(template_at(job, index)->node, key_path));
}

bool job_settle_step(const Job *job, size_t index, Value values, Error *error) {
    return step_template_settle(template_at(job, index), values, error);
}

bool job_step_varies(const Job *job, size_t index, const char *key_path) {
    return node_find_placeholder(node_at_path(template_at(job, index)->node, key_path), PARTITION_SCOPE) !=
           nullptr;
}

StepDefinition *job_bind_partition(const Job *job, size_t index, Value context, Error *error) {
    if (job_step(job, index)->kind != STEP_CHUNK) {
        error_set(error, ERROR_USAGE, nullptr, "the step `%s` has no `read` and `write`",
                  job_step(job, index)->name);
        job_locate_error(job, index, "name", error);
        return nullptr;
    }
    return step_template_bind(template_at(job, index), context, error);
}

void job_locate_error(const Job *job, size_t index, const char *key_path, Error *error) {
    error_locate(error, node_key_position(job_step(job, index)->node, key_path));
}
