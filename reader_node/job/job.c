#include "reader_node/job/job.h"

#include "reader_node/job/binding.h"
#include "reader_node/job/parameters.h"
#include "reader_node/job/yaml.h"

static const Vocabulary JOB_KEYS = {"top-level key", WORD_LIST("job", "params", "steps"),
                                    WORD_LIST("listeners")};

struct Job {
    char *path;
    Node *root;
    const char *name;
    const Node *steps;
    GTimeZone *zone; // of a step that names none
    Parameters *parameters;
    bson_t *values;
    bson_t *identity;
};

static bool read_name(Job *job, Error *error) {
    const Node *name = node_value(job->root, "job");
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

static bool read_outline(Job *job, Error *error) {
    if (job->root->kind != NODE_MAPPING) {
        return FAIL_NEAR(error, job->root->position,
                         "a job file must be a mapping; give it `job` and `steps`");
    }
    if (!node_check_keys(job->root, &JOB_KEYS, error) || !read_name(job, error)) {
        return false;
    }
    job->steps = node_value(job->root, "steps");
    if (!job->steps || job->steps->kind != NODE_LIST || job->steps->values->len == 0) {
        return FAIL_NEAR(error, (job->steps ? job->steps : job->root)->position,
                         "`steps` must list one step or more; start each with `- name: NAME`");
    }
    return true;
}

static bool check_steps(const Job *job, Error *error) {
    g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr);
    for (size_t i = 0; i < job_step_count(job); i++) {
        g_autoptr(StepDefinition) step = job_bind_step(job, i, error);
        if (!step) {
            return false;
        }
        if (!g_hash_table_add(names, g_strdup(step->name))) {
            error_set(error, ERROR_USAGE, nullptr, "an earlier step is named `%s` too; rename one",
                      step->name);
            job_locate_error(job, i, "name", error);
            return false;
        }
    }
    return true;
}

static bool read_job(Job *job, const char *const *assignments, const char *const *environment, Error *error) {
    job->root = yaml_read(job->path, error);
    if (!job->root || !read_outline(job, error)) {
        return false;
    }
    job->parameters = parameters_new(job->root, assignments, environment, error);
    return job->parameters && check_steps(job, error);
}

Job *job_load(const char *path, const char *const *assignments, const char *const *environment,
              Error *error) {
    Job *job = g_new(Job, 1);
    *job = (Job){.path = g_strdup(path), .zone = g_time_zone_new_utc()};
    if (!read_job(job, assignments, environment, error)) {
        job_destroy(job);
        return nullptr;
    }
    job->values = parameters_values(job->parameters, job->zone);
    job->identity = parameters_identity(job->parameters, job->zone);
    return job;
}

void job_destroy(Job *job) {
    if (job) {
        bson_destroy(job->identity);
        bson_destroy(job->values);
        parameters_destroy(job->parameters);
        g_time_zone_unref(job->zone);
        node_release(job->root);
        g_free(job->path);
        g_free(job);
    }
}

const char *job_name(const Job *job) {
    return job->name;
}

const bson_t *job_parameters(const Job *job) {
    return job->values;
}

const bson_t *job_identity(const Job *job) {
    return job->identity;
}

size_t job_step_count(const Job *job) {
    return job->steps->values->len;
}

// A filter that changes from run to run suggests that only its share of the target is meant to go.
static bool check_scope_is_stated(const Node *node, const StepDefinition *step, Error *error) {
    const Node *read = node_value(node, "read");
    const Node *write = node_value(node, "write");
    if (step->mode != WRITE_REBUILD || !read || !write || node_value(write, "scope") ||
        !node_has_placeholder(node_value(read, "filter"))) {
        return true;
    }
    return FAIL(
        error, ERROR_USAGE,
        "a rebuild whose filter holds a placeholder must state its `scope`; add `scope: all` to replace the "
        "whole target, or use `mode: upsert` to keep the rest");
}

StepDefinition *job_bind_step(const Job *job, size_t index, Error *error) {
    const Node *node = node_value_at(job->steps, index);
    g_autoptr(bson_t) values = parameters_values(job->parameters, job->zone);
    g_autoptr(bson_t) scopes = BCON_NEW("params", BCON_DOCUMENT(values));
    g_auto(Bound) bound = {};
    if (!bind_node(node, &(Bindings){value_of_bson(scopes), job->zone}, CONTEXT_STEP, &bound, error)) {
        return nullptr;
    }
    g_autoptr(StepDefinition) step = step_definition_new(bound.value, error);
    if (!step) {
        error_locate(error, bound_position(&bound, error->at));
        return nullptr;
    }
    if (!check_scope_is_stated(node, step, error)) {
        job_locate_error(job, index, "write.mode", error);
        return nullptr;
    }
    return g_steal_pointer(&step);
}

void job_locate_error(const Job *job, size_t index, const char *key_path, Error *error) {
    const Node *node = node_value_at(job->steps, index);
    Position position = node->position;
    g_auto(GStrv) names = g_strsplit(key_path, ".", -1);
    for (char **name = names; *name && node; name++) {
        const Node *key = node_key(node, *name);
        position = key ? key->position : position;
        node = node_value(node, *name);
    }
    error_locate(error, position);
}
