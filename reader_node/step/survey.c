#include "reader_node/step/survey.h"

#include "reader_node/input/input.h"
#include "reader_node/output/output_file.h"
#include "reader_node/partition/field_index.h"
#include "reader_node/step/foreign.h"
#include "reader_node/step/query_plan.h"
#include "reader_node/step/sharding.h"
#include "reader_node/step/write_path.h"
#include "shared/file/records.h"
#include "shared/pipeline/pipeline.h"
#include "shared/source/estimate.h"
#include "shared/source/position.h"
#include <sys/stat.h>

constexpr int64_t WIRE_VERSION_OF_8_0 = 25;

bool survey_blame(const Survey *survey, const char *key_path, Error *error) {
    error->kind = ERROR_USAGE;
    job_locate_error(survey->job, survey->index, key_path, error);
    return false;
}

// Returns the server's `hello`. `source_hello` is nullptr until the source has been looked at.
static bson_t *look_at(const Survey *survey, const Namespace *name, const char *key_path,
                       const bson_t *source_hello, Catalog *catalog, Error *error) {
    Collection collection = {connection_named(name->connection, error), name->database, name->collection};
    if (!collection.connection) {
        survey_blame(survey, key_path, error);
        return nullptr;
    }
    g_autoptr(bson_t) hello = source_hello && collection.connection == survey->source.collection.connection
                                  ? bson_copy(source_hello)
                                  : hello_ask(collection.connection, error);
    if (hello && !name->collection) {
        *catalog = (Catalog){collection, bson_new(), g_ptr_array_new()};
    } else if (!hello || !catalog_read(catalog, collection, error)) {
        return nullptr;
    }
    bool usable = true;
    if (value_integer(value_field(value_of_bson(hello), "maxWireVersion")) < WIRE_VERSION_OF_8_0) {
        usable = REFUSE(survey, key_path, error, "the server at %s is older than MongoDB 8.0",
                        collection.connection->label);
    } else if (value_integer(value_field(value_of_bson(hello), "secondary")) &&
               bson_has_field(hello, "primary")) {
        usable =
            REFUSE(survey, key_path, error,
                   "%s leads straight to a secondary, which cannot tell whether it has the latest writes; "
                   "add replicaSet=%s to the URI, "
                   "and readPreference=secondary to read from one",
                   collection.connection->label, value_text(value_field(value_of_bson(hello), "setName")));
    } else if (catalog_exists(catalog) && strcmp(catalog_type(catalog), "collection") != 0) {
        usable = REFUSE(survey, key_path, error,
                        "%s.%s is a %s, which has no index on _id to resume by; use a plain collection",
                        name->database, name->collection,
                        strcmp(catalog_type(catalog), "view") == 0 ? "view" : "time-series collection");
    }
    return usable ? g_steal_pointer(&hello) : nullptr;
}

static bool check_filter(const Survey *survey, Collection collection, Value wanted, const char *key_path,
                         Error *error) {
    if (value_empty(wanted)) {
        return true;
    }
    g_autoptr(QueryPlan) plan = query_plan_ask(collection, wanted, nullptr, nullptr, error);
    if (!plan && error->kind == ERROR_PERMANENT && error->server_code > 0 &&
        error->server_code != SERVER_UNAUTHORIZED) {
        error_prefix(error, "the server refuses the filter");
        return survey_blame(survey, key_path, error);
    }
    return plan;
}

// Ids that a file brings may repeat.
static bool check_input(const Survey *survey, IdFate *fate, Error *error) {
    const FileInput *input = &survey->step->input;
    g_autoptr(GPtrArray) files = input_survey(input, job_folder(survey->job), false, error);
    for (guint index = 0; files && index < files->len; index++) {
        if (*fate == ID_KEPT && !survey->groups &&
            records_may_have_ids(input, value_of_bson(files->pdata[index]))) {
            *fate = ID_COMPUTED;
        }
    }
    return files;
}

static bool check_source(Survey *survey, IdFate *fate, Error *error) {
    if (step_reads_files(survey->step)) {
        return check_input(survey, fate, error);
    }
    if (survey->step->partition.by == SPLIT_CUSTOM) {
        if (!job_step_varies(survey->job, survey->index, "read.filter")) {
            return REFUSE(
                survey, "partition.by", error,
                "each custom partition would read the whole source; give `read.filter` a placeholder, as in "
                "{region: \"${partition.region}\"}");
        }
        // Their filters may overlap.
        *fate = survey->groups ? *fate : ID_COMPUTED;
    }
    Collection source = survey->source.collection;
    if (!catalog_exists(&survey->source)) {
        return FAIL(error, ERROR_PERMANENT, "the source %s.%s does not exist at %s", source.database,
                    source.name, source.connection->label);
    }
    if (survey->groups && catalog_is_collated(&survey->source)) {
        return REFUSE(survey, "process", error,
                      "the source has a collation, by which the server would group; `$group` here compares "
                      "without one, so copy the source into a plain collection first");
    }
    return foreign_check_collation(survey, error) &&
           check_filter(survey, source, survey_common_filter(survey), "read.filter", error) &&
           field_index_find(survey, error);
}

static bool index_makes_key_unique(const bson_t *index, char **key) {
    Value spec = value_of_bson(index);
    guint fields = 0;
    FOR_EACH_FIELD (field, value_field(spec, "key")) {
        if (!g_strv_contains((const char *const *)key, field.name)) {
            return false;
        }
        fields++;
    }
    return fields == g_strv_length(key) && value_integer(value_field(spec, "unique")) &&
           value_missing(value_field(spec, "partialFilterExpression")) &&
           value_missing(value_field(spec, "collation"));
}

static bool check_key(const Survey *survey, Error *error) {
    WriteMode mode = survey->step->mode;
    Collection target = survey->target.collection;
    if (mode == WRITE_DELETE && !catalog_exists(&survey->target)) {
        return FAIL(error, ERROR_PERMANENT, "the target %s.%s does not exist at %s", target.database,
                    target.name, target.connection->label);
    }
    if (catalog_is_collated(&survey->target) && (mode == WRITE_UPSERT || !key_is_id(survey->step))) {
        return REFUSE(
            survey, "write.mode", error, "the target has a collation, and %s compares keys without one; %s",
            write_mode_name(mode), mode == WRITE_UPSERT ? "use insert or rebuild" : "delete by `_id`");
    }
    bool unique = key_is_id(survey->step);
    for (guint index = 0; index < survey->target.indexes->len; index++) {
        unique = unique || index_makes_key_unique(survey->target.indexes->pdata[index], survey->step->key);
    }
    g_autofree char *fields = g_strjoinv("\": 1, \"", survey->step->key);
    return unique ||
           REFUSE(survey, "write.key", error,
                  "the key needs a unique index on the target, with no partial filter or collation; run "
                  "db.getCollection(\"%s\").createIndex({\"%s\": 1}, {unique: true})",
                  survey->step->target.collection, fields);
}

static bool check_sharding(Survey *survey, Value hello, Error *error) {
    Collection target = survey->target.collection;
    survey->shard_key = hello_is_from_router(hello) && catalog_exists(&survey->target)
                            ? sharding_key_of(target, error)
                            : bson_new();
    return survey->shard_key &&
           (bson_empty(survey->shard_key) || survey->step->mode != WRITE_REBUILD ||
            REFUSE(survey, "write.mode", error,
                   "%s.%s is sharded, and a rebuild would not keep that; use insert or upsert",
                   target.database, target.name));
}

// A restored copy may have the same UUID, but not on the same server.
static bool may_be_one_cluster(Value source_hello, Value hello) {
    return hello_is_from_router(hello) ||
           value_identical(value_at_path(hello, "topologyVersion.processId"),
                           value_at_path(source_hello, "topologyVersion.processId"));
}

static bool check_output(Survey *survey, Error *error) {
    const StepDefinition *step = survey->step;
    survey->output_path = g_canonicalize_filename(step->output.name.path, job_folder(survey->job));
    g_auto(GStrv) inputs =
        step_reads_files(step) ? input_match(&step->input, job_folder(survey->job), error) : nullptr;
    struct stat output;
    bool exists = stat(survey->output_path, &output) == 0;
    for (char **name = inputs; exists && name && *name; name++) {
        g_autofree char *path = g_canonicalize_filename(*name, job_folder(survey->job));
        struct stat input;
        if (stat(path, &input) == 0 && input.st_dev == output.st_dev && input.st_ino == output.st_ino) {
            return REFUSE(survey, "write.file", error,
                          "the step reads %s, and would replace it; write to another file", *name);
        }
    }
    return output_file_check(survey->output_path, error) || survey_blame(survey, "write.file", error);
}

static bool check_target(Survey *survey, IdFate fate, bool one_cluster, Value hello, Error *error) {
    const StepDefinition *step = survey->step;
    if (one_cluster && !step_is_in_place(step) && catalog_exists(&survey->source) &&
        value_identical(catalog_uuid(&survey->source), catalog_uuid(&survey->target))) {
        return REFUSE(survey, "write.collection", error,
                      "both connections lead to one collection, and a step may not write to its own source");
    }
    if (value_integer(value_field(catalog_options(&survey->target), "capped"))) {
        return REFUSE(survey, "write.collection", error,
                      "the target is capped, so it would drop what is written; use a plain collection");
    }
    return (!step_writes_file(step) || check_output(survey, error)) &&
           ((step->mode != WRITE_UPSERT && step->mode != WRITE_DELETE) || check_key(survey, error)) &&
           check_sharding(survey, hello, error) &&
           check_filter(survey, survey->target.collection, step->scope, "write.scope", error) &&
           write_path_choose(survey, fate,
                             hello_is_from_router(hello) || !value_missing(value_field(hello, "setName")),
                             error);
}

static bool has_scripts(const StepDefinition *step, const Pipeline *pipeline) {
    g_autoptr(GPtrArray) scripts = g_ptr_array_new();
    pipeline_list_scripts(pipeline, scripts);
    return scripts->len > 0 || !value_empty(step->listeners);
}

Survey *survey_new(const Job *job, size_t index, Error *error) {
    Survey *survey = g_new(Survey, 1);
    *survey = (Survey){.job = job, .index = index, .step = job_bind_step(job, index, error)};
    const StepDefinition *step = survey->step;
    g_autoptr(Pipeline) pipeline = step ? pipeline_new(step->process, error) : nullptr;
    survey->groups = pipeline && pipeline_grouping(pipeline);
    survey->has_scripts = pipeline && has_scripts(step, pipeline);
    survey->varies = job_step_varies(job, index, "read.filter") || job_step_varies(job, index, "process");
    g_autoptr(bson_t) source =
        pipeline ? look_at(survey,
                           step_reads_files(step) ? &(Namespace){.connection = step->target.connection}
                                                  : &step->source,
                           "read.collection", nullptr, &survey->source, error)
                 : nullptr;
    g_autoptr(bson_t) target =
        source ? look_at(survey, &step->target, "write.collection", source, &survey->target, error) : nullptr;
    bool one_cluster = target && may_be_one_cluster(value_of_bson(source), value_of_bson(target));
    IdFate fate = pipeline ? pipeline_id_fate(pipeline) : ID_KEPT;
    bool good = target && foreign_check_lookups(survey, one_cluster, error) &&
                check_source(survey, &fate, error) &&
                check_target(survey, fate, one_cluster, value_of_bson(target), error);
    if (!good) {
        g_clear_pointer(&survey, survey_destroy);
    }
    return survey;
}

void survey_destroy(Survey *survey) {
    catalog_release(&survey->source);
    catalog_release(&survey->target);
    g_clear_pointer(&survey->step, step_definition_destroy);
    bson_destroy(survey->shard_key);
    g_free(survey->output_path);
    g_free(survey);
}

Value survey_common_filter(const Survey *survey) {
    return job_step_varies(survey->job, survey->index, "read.filter") ? (Value){} : survey->step->filter;
}

bson_t *survey_bounds(const Survey *survey) {
    const Partitioning *partition = &survey->step->partition;
    return filter_between(partition->field, (Edge){partition->from, true}, (Edge){partition->to, false});
}

bson_t *survey_whole_filter(const Survey *survey) {
    return filter_both(value_to_bson(survey_common_filter(survey)), survey_bounds(survey));
}

int64_t survey_estimate_items(const Survey *survey) {
    if (step_reads_files(survey->step) || survey->step->partition.by == SPLIT_CUSTOM) {
        return -1;
    }
    g_autoptr(bson_t) filter = survey_whole_filter(survey);
    return estimate_items(survey->source.collection, value_of_bson(filter));
}
