#include "reader_node/step/foreign.h"

#include "shared/node/log.h"
#include "shared/step/keys.h"
#include "shared/step/namespace.h"

// The first stage or operator whose result a collation may change, or nullptr.
static const char *find_comparison(Value spec) {
    const char *const *comparing =
        WORD_LIST("$match", "$lookup", "$eq", "$ne", "$gt", "$gte", "$lt", "$lte", "$cmp", "$in", "$min",
                  "$max", "$minN", "$maxN", "$indexOfArray", "$sortArray", "$setUnion", "$setIntersection",
                  "$setDifference", "$setEquals", "$setIsSubset");
    FOR_EACH_FIELD (field, spec) {
        if (g_strv_contains(comparing, field.name)) {
            return field.name;
        }
        const char *within = g_str_equal(field.name, "$literal") ? nullptr : find_comparison(field.value);
        if (within) {
            return within;
        }
    }
    return nullptr;
}

bool foreign_check_collation(const Survey *survey, Error *error) {
    const char *name =
        catalog_is_collated(&survey->source) ? find_comparison(survey->step->process) : nullptr;
    return !name ||
           REFUSE(survey, "process", error,
                  "the source has a collation, by which the server would compare; `%s` here compares "
                  "without one, so use `read.filter`, or copy the source into a plain collection first",
                  name);
}

static bool is_written_earlier(const Survey *survey, const Namespace *name, Error *error) {
    for (size_t index = 0; index < survey->index; index++) {
        g_autoptr(StepDefinition) earlier = job_bind_step(survey->job, index, error);
        if (earlier && namespace_equal(&earlier->target, name)) {
            return true;
        }
    }
    return false;
}

static bool is_indexed(const Catalog *catalog, const char *field) {
    bool indexed = g_str_equal(field, "_id");
    for (guint index = 0; !indexed && index < catalog->indexes->len; index++) {
        Value spec = value_of_bson(catalog->indexes->pdata[index]);
        Field first = {};
        indexed = value_next_field(value_field(spec, "key"), &first) &&
                  (g_str_equal(first.name, field) || g_str_equal(first.name, "$**")) &&
                  value_missing(value_field(spec, "collation")) &&
                  !value_integer(value_field(spec, "hidden"));
    }
    return indexed;
}

static void warn_of_scans(const Survey *survey, const char *collection, const char *field) {
    g_autofree char *message =
        g_strdup_printf("the `$lookup` of step %s will scan all of %s for each chunk with new keys; run "
                        "db.getCollection(\"%s\").createIndex({\"%s\": 1})",
                        survey->step->name, collection, collection, field);
    // A step is surveyed before the job starts and again before it runs, and one warning is enough.
    if (!g_quark_try_string(message)) {
        g_quark_from_string(message);
        LOG_WARNING_EVENT("lookup.unindexed", nullptr, nullptr, "%s", message);
    }
}

static bool check_lookup(const Survey *survey, Value spec, bool one_cluster, Error *error) {
    const StepDefinition *step = survey->step;
    const char *from = value_text(value_field(spec, "from"));
    Namespace name = {step_home(step)->connection, step_home(step)->database, (char *)from};
    if (!name.database) {
        return REFUSE(survey, "process", error,
                      "`$lookup` reads the database of the step's source or target, and both are files; let "
                      "an earlier step import the file");
    }
    g_auto(Catalog) catalog = {};
    if (!catalog_read(&catalog, (Collection){survey->source.collection.connection, name.database, from},
                      error)) {
        return false;
    }
    bool is_target = one_cluster && g_strcmp0(name.database, step->target.database) == 0 &&
                     g_str_equal(from, step->target.collection) &&
                     value_identical(catalog_uuid(&catalog), catalog_uuid(&survey->target));
    if ((is_target || namespace_equal(&name, &step->target)) && step->mode != WRITE_REBUILD) {
        return REFUSE(survey, "process", error,
                      "`$lookup` reads %s.%s while this step writes to it, so the results would depend on "
                      "timing; let an earlier step copy it, and look up the copy",
                      name.database, from);
    }
    if (!catalog_exists(&catalog)) {
        return is_written_earlier(survey, &name, error) ||
               REFUSE(survey, "process", error,
                      "`$lookup` reads %s.%s, which does not exist and which no earlier step writes; `from` "
                      "names a collection in the source's database",
                      name.database, from);
    }
    if (catalog_is_collated(&catalog) || !g_str_equal(catalog_type(&catalog), "collection")) {
        return REFUSE(
            survey, "process", error,
            "`$lookup` reads %s.%s, which %s; copy it into a plain collection first", name.database, from,
            catalog_is_collated(&catalog) ? "has a collation" : "is a view or a time-series collection");
    }
    const char *field = value_text(value_field(spec, "foreignField"));
    if (!is_indexed(&catalog, field)) {
        warn_of_scans(survey, from, field);
    }
    return true;
}

bool foreign_check_lookups(const Survey *survey, bool one_cluster, Error *error) {
    FOR_EACH_FIELD (stage, survey->step->process) {
        Value spec = value_field(stage.value, "$lookup");
        if (!value_missing(spec) && !check_lookup(survey, spec, one_cluster, error)) {
            return false;
        }
    }
    return true;
}
