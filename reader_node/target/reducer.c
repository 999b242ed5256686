#include "reader_node/target/reducer.h"

const Reducer *reducer_for(const StepDefinition *step) {
    return step->mode == WRITE_REBUILD ? &REBUILD_REDUCER : &LIVE_REDUCER;
}

bool reducer_create_destination(StepRun *run, Collection destination, Value options, Error *error) {
    g_auto(Catalog) catalog = {};
    if (!catalog_read(&catalog, destination, error)) {
        return false;
    }
    if (!catalog_exists(&catalog)) {
        bson_t *command = BCON_NEW("create", BCON_UTF8(destination.name));
        g_autoptr(bson_t) others = value_to_bson(options);
        bson_concat(command, others);
        if (!store_run(destination, command, SERVER_NAMESPACE_EXISTS, error) ||
            !catalog_read(&catalog, destination, error)) {
            return FAIL_WITHIN(error, "cannot create %s.%s", destination.database, destination.name);
        }
    }
    bson_t *fields = BCON_NEW("destination", BCON_UTF8(destination.name));
    value_append_to(fields, "destination_uuid", catalog_uuid(&catalog));
    return step_run_store(run, fields, error);
}

// Workers write straight into the target. It is made here, as transactions that each made it would collide.
static bool begin_live(StepRun *run, Error *error) {
    return !value_missing(step_run_field(run, "destination_uuid")) ||
           reducer_create_destination(run, run->survey->target.collection, (Value){}, error);
}

const Reducer LIVE_REDUCER = {.begin = begin_live};
