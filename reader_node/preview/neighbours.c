#include "reader_node/preview/neighbours.h"

#include "reader_node/step/glimpse.h"
#include "reader_node/step/query_plan.h"
#include "shared/work/surround.h"

static bool find_in_head(Neighbours *neighbours, Collection foreign, Value filter, Found found, void *context,
                         Error *error) {
    Glimpse glimpse = glimpse_new(foreign);
    glimpse.from = READ_PRIMARY;
    bool taken = glimpse_take(&glimpse, &(Approach){.filter = filter}, INT32_MAX, found, context, error);
    if (glimpse.cut_short && !neighbours->cut_short) {
        neighbours->cut_short =
            g_strdup_printf("`$lookup` has no index in %s.%s, and saw only its first %" PRId64
                            " documents; a run may find more matches",
                            foreign.database, foreign.name, glimpse.examined);
    }
    return taken;
}

bool neighbours_find(void *self, const char *collection, Value filter, Found found, void *context,
                     Error *error) {
    Neighbours *neighbours = self;
    const Survey *survey = neighbours->survey;
    Collection foreign = {survey->source.collection.connection, step_home(survey->step)->database,
                          collection};
    g_autoptr(QueryPlan) plan = query_plan_ask(foreign, filter, nullptr, nullptr, error);
    if (!plan || plan->scans) {
        return plan && find_in_head(neighbours, foreign, filter, found, context, error);
    }
    g_auto(Client) client = client_open(foreign.connection);
    return surround_search(&client, survey->step, collection, filter, found, context, error);
}
