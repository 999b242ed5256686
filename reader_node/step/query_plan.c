#include "reader_node/step/query_plan.h"

#include "shared/mongo/retry.h"
#include "shared/step/keys.h"

// To choose among indexes, the server tries each on up to 30% of the collection.
constexpr int32_t PLANNING_MS = 2000;
constexpr int SERVER_TIME_EXPIRED = 50;

static void note_index(QueryPlan *plan, const char *name) {
    if (name && !g_ptr_array_find_with_equal_func(plan->indexes, name, g_str_equal, nullptr)) {
        g_ptr_array_add(plan->indexes, g_strdup(name));
    }
}

// On a sharded cluster there is a plan for each shard.
static void note_stages(QueryPlan *plan, Value stage) {
    const char *name = value_text(value_field(stage, "stage"));
    if (name) {
        bool by_id = g_str_equal(name, "IDHACK") || strstr(name, "CLUSTERED_IXSCAN");
        note_index(plan, by_id ? "_id_" : value_text(value_field(stage, "indexName")));
        plan->scans |= g_str_equal(name, "COLLSCAN");
        plan->sorts |= g_str_equal(name, "SORT");
        plan->tests |= !value_empty(value_field(stage, "filter"));
    }
    FOR_EACH_FIELD (part, stage) {
        if (stage.type == BSON_TYPE_ARRAY ||
            g_strv_contains(WORD_LIST("winningPlan", "queryPlan", "shards", "inputStage", "inputStages"),
                            part.name)) {
            note_stages(plan, part.value);
        }
    }
}

static bson_t *explain(Collection collection, const bson_t *find, Error *error) {
    g_autoptr(bson_t) command = BCON_NEW("explain", BCON_DOCUMENT(find), "verbosity", "queryPlanner",
                                         "maxTimeMS", BCON_INT32(PLANNING_MS));
    Retry retry = {};
    bson_t *reply = nullptr;
    do {
        g_auto(Client) client = client_open(collection.connection);
        reply = client_read(&client, collection.database, command, error);
    } while (!reply && error->server_code != SERVER_TIME_EXPIRED &&
             retry_after(&retry, collection.connection, error));
    return reply;
}

QueryPlan *query_plan_ask(Collection collection, Value filter, const char *order, const char *index,
                          Error *error) {
    g_autoptr(bson_t) find = BCON_NEW("find", BCON_UTF8(collection.name));
    value_append_to(find, "filter", filter);
    if (order) {
        BCON_APPEND(find, "sort", "{", order, BCON_INT32(1), "}");
    }
    if (index) {
        BSON_APPEND_UTF8(find, "hint", index);
    }
    g_autoptr(bson_t) reply = explain(collection, find, error);
    if (!reply && error->server_code != SERVER_TIME_EXPIRED) {
        return nullptr;
    }
    QueryPlan *plan = g_new(QueryPlan, 1);
    *plan = (QueryPlan){.indexes = g_ptr_array_new_null_terminated(1, g_free, true), .undecided = !reply};
    note_stages(plan, reply ? value_field(value_of_bson(reply), "queryPlanner") : (Value){});
    return plan;
}

void query_plan_destroy(QueryPlan *plan) {
    g_ptr_array_unref(plan->indexes);
    g_free(plan);
}
