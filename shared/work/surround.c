#include "shared/work/surround.h"

#include "shared/mongo/freshness.h"
#include "shared/node/settings.h"

constexpr size_t MEMORY_PER_CACHE = 5;

void surround_pipeline(Pipeline *pipeline, const StepDefinition *step, const Assignment *assignment,
                       Database database) {
    const Settings *settings = settings_of_process();
    database.cache_bytes = settings->memory_bytes / MEMORY_PER_CACHE;
    pipeline_surround(
        pipeline,
        &(Surroundings){.now = assignment->now,
                        .job = assignment->job,
                        .instance = assignment->instance,
                        .step = step->name,
                        .params = assignment->params,
                        .partition = duty_reads_source(assignment->duty) ? assignment->context : (Value){},
                        .job_context = assignment->job_context,
                        .step_context = assignment->step_context,
                        .keeps_fields = step->mode == WRITE_UPDATE,
                        .database = database,
                        .plugin_folder = settings->plugins});
}

// From the primary, as each query would wait for a secondary to catch up.
bool surround_search(Client *client, const StepDefinition *step, const char *collection, Value filter,
                     Found found, void *context, Error *error) {
    const char *database = step_home(step)->database;
    g_autoptr(bson_t) query = value_to_bson(filter);
    // The server's first batch would hold 101 documents.
    g_autoptr(bson_t) options = BCON_NEW("batchSize", BCON_INT32(INT32_MAX));
    if (!freshness_await(client, database, collection, READ_PRIMARY, options, error)) {
        return false;
    }
    g_autoptr(Cursor) cursor = client_find(client, database, collection, query, options, READ_PRIMARY);
    for (Value document; cursor_next(cursor, &document, error);) {
        if (value_missing(document) || !found(context, document)) {
            return true;
        }
    }
    return false;
}
