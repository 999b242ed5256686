#include "reader_node/step/resumption.h"

static const struct {
    const char *part;
    const char *key_path;
} PLACES[] = {{"source", "read.collection"}, {"partition", "partition"},     {"filter", "read.filter"},
              {"pipeline", "process"},       {"target", "write.collection"}, {"mode", "write.mode"},
              {"key", "write.key"},          {"scope", "write.scope"}};

bson_t *resumption_fields(const Survey *survey) {
    const Namespace *target = &survey->step->target;
    g_autoptr(bson_t) identity = step_definition_identity(survey->step);
    bson_t *fields = BCON_NEW("definition", BCON_DOCUMENT(identity));
    bson_append_utf8(fields, "target_database", -1, target->database, -1);
    bson_append_utf8(fields, "target_connection", -1, target->connection, -1);
    value_append_to(fields, "source_uuid", catalog_uuid(&survey->source));
    return fields;
}

bool resumption_check_parts(const Job *job, size_t index, const StepDefinition *step, const bson_t *record,
                            const char *const *parts, const char *advice, Error *error) {
    Value stored = value_field(value_of_bson(record), "definition");
    g_autoptr(bson_t) identity = step_definition_identity(step);
    for (size_t place = 0; place < G_N_ELEMENTS(PLACES) && !value_missing(stored); place++) {
        Value before = value_field(stored, PLACES[place].part);
        if ((!parts || g_strv_contains(parts, PLACES[place].part)) &&
            !value_identical(before, value_field(value_of_bson(identity), PLACES[place].part))) {
            error_set(error, ERROR_USAGE, nullptr,
                      "the %s has changed since this instance started; %s. It was: %s", PLACES[place].part,
                      advice, value_text(before) ? value_text(before) : "not set");
            job_locate_error(job, index, PLACES[place].key_path, error);
            return false;
        }
    }
    return true;
}

bool resumption_check_definition(const Job *job, size_t index, const StepDefinition *step,
                                 const bson_t *record, Error *error) {
    return resumption_check_parts(job, index, step, record, nullptr,
                                  "put it back to resume, or start afresh with --again", error);
}

static bool check_uuid(const Survey *survey, const Catalog *catalog, Value before, const char *key_path,
                       Error *error) {
    return value_missing(before) || value_identical(before, catalog_uuid(catalog)) ||
           REFUSE(survey, key_path, error,
                  "%s.%s is not the collection that this instance started with: it was dropped, or the "
                  "connection leads elsewhere; start afresh with --again",
                  catalog->collection.database, catalog->collection.name);
}

bool resumption_check_collections(const Survey *survey, const bson_t *record, Error *error) {
    Value stored = value_of_bson(record);
    return check_uuid(survey, &survey->source, value_field(stored, "source_uuid"), "read.collection",
                      error) &&
           (value_integer(value_field(stored, "staged")) ||
            check_uuid(survey, &survey->target, value_field(stored, "destination_uuid"), "write.collection",
                       error));
}
