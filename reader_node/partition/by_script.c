// Custom partitions: a script lists their contexts, and each reads what its own filter matches.
#include "reader_node/partition/partitioner.h"
#include "reader_node/script/listeners.h"
#include "shared/step/keys.h"

bool partition_by_script(Cutter *cutter, Error *error) {
    Plan *plan = cutter->plan;
    g_autoptr(bson_t) contexts = listeners_partition(cutter->survey->listeners, error);
    if (!contexts) {
        return false;
    }
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    FOR_EACH_FIELD (given, value_of_bson(contexts)) {
        guint number = plan->partitions->len;
        if (number == MAX_PARTITIONS) {
            return FAIL(error, ERROR_PERMANENT,
                        "`partition` returns more than %" PRId64 " contexts; return fewer", MAX_PARTITIONS);
        }
        g_autofree char *numbered = g_strdup_printf("partition-%u", number);
        const char *name = numbered;
        if (!value_missing(value_field(given.value, "number"))) {
            return FAIL(
                error, ERROR_PERMANENT,
                "`partition` sets `number`, which is a partition's place in the list; use another key");
        }
        if (!key_text(given.value, "name", &name, error) || !name_check(name, nullptr, error)) {
            error->kind = ERROR_PERMANENT;
            return FAIL_WITHIN(error, "context %u of `partition`", number + 1);
        }
        if (g_hash_table_contains(names, name)) {
            return FAIL(error, ERROR_PERMANENT, "`partition` returns two contexts named `%s`; rename one",
                        name);
        }
        bson_t *context = BCON_NEW("name", BCON_UTF8(name), "number", BCON_INT64(number));
        g_autoptr(bson_t) own = value_to_bson(given.value);
        bson_copy_to_excluding_noinit(own, context, "name", nullptr);
        Partition *partition = plan_add_partition(plan, name, context);
        plan_add_range(plan, partition, (Range){POSITION_OPEN, POSITION_OPEN});
        g_hash_table_add(names, partition->name);
    }
    return true;
}
