// Stands in for the source collection, and for what the reader asks the server about collections.
#include "reader_node/step/survey.h"
#include "shared/source/scan.h"
#include "shared/work/duty.h"
#include "tests/simulation/stand_ins/replace.h"
#include "tests/simulation/world/faults.h"
#include "tests/simulation/world/fibers.h"

typedef struct {
    Source base;
    int32_t next;
    int32_t end;
    bson_t *item;
} Numbers;

static bool next_number(Source *self, Value *item, Error *error) {
    Numbers *numbers = (Numbers *)self;
    // The cursor fetches another batch.
    if (one_in(4)) {
        fiber_sleep(random_below(world.scenario.database_pace));
        if (!survives()) {
            return FAIL(error, ERROR_PERMANENT, "the connection broke");
        }
    }
    bson_destroy(numbers->item);
    numbers->item = numbers->next < numbers->end ? scenario_item(&world.scenario, numbers->next++) : nullptr;
    *item = numbers->item ? value_of_bson(numbers->item) : (Value){};
    return true;
}

static void numbers_destroy(Source *self) {
    bson_destroy(((Numbers *)self)->item);
    g_free(self);
}

REPLACE(scan_open_step);
Source *simulated_scan_open_step(const StepDefinition *, const Assignment *, Range range, Error *) {
    Numbers *numbers = g_new(Numbers, 1);
    *numbers = (Numbers){.base = {next_number, numbers_destroy},
                         .next = scenario_item_at(range.from, 0),
                         .end = scenario_item_at(range.to, world.scenario.items)};
    return &numbers->base;
}

REPLACE(survey_estimate_items);
int64_t simulated_survey_estimate_items(const Survey *) {
    return world.scenario.items;
}

REPLACE(catalog_ensure);
bool simulated_catalog_ensure(Catalog *catalog, Collection collection, Value, Error *) {
    *catalog = (Catalog){.collection = collection, .entry = BCON_NEW("info", "{", "uuid", "its own", "}")};
    return true;
}

REPLACE(duty_methods);

// The product's bench is full at 5 MiB, which would take too long to fill.
static bool is_full(const Workbench *bench) {
    return bench->in_hand >= world.scenario.commit_size;
}

static bool seal(Workbench *bench, Error *error) {
    if (value_empty(bench->start) && world.scenario.first_item_takes > 0) {
        fiber_sleep(world.scenario.first_item_takes);
    }
    return real_duty_methods(DUTY_WRITE)->seal(bench, error);
}

const DutyMethods *simulated_duty_methods(Duty duty) {
    static DutyMethods methods;
    methods = *real_duty_methods(duty);
    methods.is_full = is_full;
    methods.seal = seal;
    return &methods;
}
