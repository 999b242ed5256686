#include "reader_node/step/write_path.h"

#include "reader_node/step/sharding.h"
#include "shared/source/scan.h"
#include "shared/step/shard_key.h"

bool key_is_id(const StepDefinition *step) {
    return (strcmp(step->key[0], "_id") == 0 && !step->key[1]);
}

// A scan by `_id` reports two documents that have one. In a field's order, they need not be neighbours.
static bool may_miss_repeated_ids(const Survey *survey) {
    if (step_reads_files(survey->step) || survey->groups || !scan_order_field(survey->step)) {
        return false;
    }
    g_autoptr(bson_t) key = sharding_key_of(survey->source.collection, &(Error){});
    return !key || shard_key_lets_ids_repeat(value_of_bson(key));
}

static bool order_matters(const StepDefinition *step, bool own_keys, bool may_clash) {
    switch (step->mode) {
    case WRITE_UPSERT:
        return !own_keys || may_clash;
    case WRITE_DELETE:
        return !own_keys && step_is_in_place(step);
    default:
        // Of two items with one key, order decides which is skipped. With no skips, the step fails either
        // way.
        return step->skip_limit > 0 && (may_clash || (!own_keys && step->mode != WRITE_UPDATE));
    }
}

bool write_path_choose(Survey *survey, IdFate fate, bool has_transactions, Error *error) {
    const StepDefinition *step = survey->step;
    bool own_keys =
        key_is_id(step) && (fate == ID_DROPPED || (fate == ID_KEPT && !catalog_is_collated(&survey->target)));
    bool may_clash = catalog_has_unique_index(&survey->target);
    survey->ordered =
        order_matters(step, own_keys, may_clash) ||
        // No index finds one `_id` on two shards. Workers look for it, and see only what is committed.
        (step->mode == WRITE_INSERT && !own_keys &&
         shard_key_lets_ids_repeat(value_of_bson(survey->shard_key)));
    survey->path = step->mode == WRITE_REBUILD && own_keys && !may_clash && !may_miss_repeated_ids(survey)
                       ? PATH_BY_KEY
                       : PATH_TRANSACTION;
    if (step_writes_file(step)) {
        survey->ordered = false;
        survey->path = PATH_RETURN;
    }
    return (survey->path == PATH_BY_KEY && !survey->groups && value_missing(step->scope) &&
            step->skip_limit == 0) ||
           (survey->path == PATH_RETURN && !survey->groups) || has_transactions ||
           REFUSE(survey, "write.mode", error,
                  "this step needs transactions to write each item once, and %s is a standalone server; "
                  "start it as a replica set, for which one member is enough",
                  survey->target.collection.connection->label);
}
