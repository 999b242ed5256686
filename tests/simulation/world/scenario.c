#include "tests/simulation/world/scenario.h"

#include "tests/simulation/world/world.h"

#define ONE_OF(...) ((const int32_t[]){__VA_ARGS__}[random_below(G_N_ELEMENTS(((int32_t[]){__VA_ARGS__})))])

// Each is sent only a few times a run, so faults that strike evenly would rarely meet it.
static const char *const LATE_KINDS[] = {"findAndModify leases", "findAndModify receipts", "insert receipts",
                                         "update receipts",      "delete receipts",        "update steps",
                                         "update partitions",    "delete rejects"};

static int32_t between(int32_t least, int32_t most) {
    return least + (int32_t)random_below(most - least + 1);
}

static void draw_step(Scenario *scenario) {
    scenario->items = between(1, 14);
    scenario->filtered_every = ONE_OF(0, 0, 2, 5);
    scenario->bad_every = ONE_OF(0, 0, 0, 3, 7);
    scenario->handler = (Handler)ONE_OF(HANDLER_CHUNKS, HANDLER_CHUNKS, HANDLER_CHUNKS, HANDLER_REMOTE,
                                        HANDLER_REMOTE, HANDLER_LOCAL);
    scenario->path = (WritePath)ONE_OF(PATH_TRANSACTION, PATH_TRANSACTION, PATH_BY_KEY, PATH_RETURN);
    scenario->ordered = scenario->path == PATH_TRANSACTION && one_in(3);
    scenario->grid = ONE_OF(0, 0, 1, 2);
    scenario->chunk_size = between(1, 5);
    scenario->commit_size = ONE_OF(2, 3, 100, 100);
    scenario->rate = ONE_OF(0, 0, 0, 0, 3, 10, 50);
    scenario->pace_varies = one_in(5);
    scenario->partitions = one_in(3) ? 1 : between(2, MOST_PARTITIONS);
    int32_t end = scenario->items * ID_STEP;
    for (int32_t cut = 1; cut < scenario->partitions; cut++) {
        int32_t last = scenario->cuts[cut - 1];
        scenario->cuts[cut] = between(last + 1, last + 1 + ((end - last) / 2) - 1);
        scenario->joins_next[cut - 1] = !one_in(3);
    }
    scenario->cuts[scenario->partitions] = end;
}

Scenario scenario_draw() {
    Scenario scenario = {};
    draw_step(&scenario);
    scenario.reader_bytes = (size_t)ONE_OF(200, 1000, 1 << 30);
    scenario.workers = scenario.handler == HANDLER_LOCAL ? 0 : between(1, 3);
    scenario.threads = (unsigned)between(1, 2);
    scenario.database_pace = ONE_OF(1, 10, 40, 80) * MILLISECOND;
    scenario.network_pace = ONE_OF(1, 5, 50) * MILLISECOND;
    for (Role role = 0; role < ROLE_OF_OUTSIDER; role++) {
        scenario.upset_rate[role] = ONE_OF(0, 15, 40, 100);
    }
    scenario.message_fault_rate = ONE_OF(0, 5, 15, 50);
    scenario.request_fault_rate = ONE_OF(0, 8, 20, 60);
    scenario.late_kind = one_in(2) ? LATE_KINDS[random_below(G_N_ELEMENTS(LATE_KINDS))] : nullptr;
    scenario.upsets = between(1, 6);
    scenario.faults_wait = one_in(4) ? 0 : random_below(20 * scenario.database_pace);
    scenario.faults_last = between(1, 8) * SECOND;
    return scenario;
}

char *scenario_describe(const Scenario *scenario) {
    static const char *const PATHS[] = {
        [PATH_TRANSACTION] = "in transactions", [PATH_BY_KEY] = "by key", [PATH_RETURN] = "into a file"};
    return g_strdup_printf(
        "%d items (%d filtered, %d bad) in %d partitions, written %s%s; handler %s, grid %d, "
        "chunks of %d, commits of %d; %d workers of %u threads; rate %d%s",
        scenario->items, scenario_count(scenario, FATE_FILTERED), scenario_count(scenario, FATE_SKIPPED),
        scenario->partitions, PATHS[scenario->path], scenario->ordered ? " in order" : "",
        handler_name(scenario->handler), scenario->grid, scenario->chunk_size, scenario->commit_size,
        scenario->workers, scenario->threads, scenario->rate, scenario->pace_varies ? ", which varies" : "");
}

// The limit is just enough, so that a skip that is counted twice fails the step.
bson_t *scenario_step(const Scenario *scenario) {
    bool to_file = scenario->path == PATH_RETURN;
    bson_t *step = BCON_NEW("name", "copy", "read", "{", "collection", "simulated.source", "}");
    BCON_APPEND(step, "write", "{", BCON_UTF8(to_file ? "file" : "collection"),
                BCON_UTF8(to_file ? "target.jsonl" : "simulated.target"), "}");
    BCON_APPEND(step, "chunk_size", BCON_INT32(scenario->chunk_size), "skip_limit",
                BCON_INT32(scenario_count(scenario, FATE_SKIPPED)));
    if (scenario->rate > 0) {
        BCON_APPEND(step, "throttle", "{", "rate", BCON_INT32(scenario->rate), "}");
    }
    g_autoptr(bson_t) partition =
        BCON_NEW("field", "_id", "by", "key", "count", BCON_INT32(scenario->partitions));
    BSON_APPEND_UTF8(partition, "handler", handler_name(scenario->handler));
    if (scenario->grid > 0) {
        BSON_APPEND_INT32(partition, "grid", scenario->grid);
    }
    BSON_APPEND_DOCUMENT(step, "partition", partition);
    if (scenario->filtered_every > 0 || scenario->bad_every > 0) {
        g_autoptr(bson_t) quotient = BCON_NEW("$divide", "[", BCON_INT32(1), "$divisor", "]");
        BCON_APPEND(step, "process", "[", "{", "$match", "{", "$expr", BCON_DOCUMENT(quotient), "}", "}",
                    "]");
    }
    return step;
}

Fate scenario_fate(const Scenario *scenario, int32_t item) {
    if (scenario->bad_every > 0 && item % scenario->bad_every == 1) {
        return FATE_SKIPPED;
    }
    return scenario->filtered_every > 0 && item % scenario->filtered_every == 0 ? FATE_FILTERED
                                                                                : FATE_WRITTEN;
}

int32_t scenario_count(const Scenario *scenario, Fate fate) {
    int32_t count = 0;
    for (int32_t item = 0; item < scenario->items; item++) {
        count += scenario_fate(scenario, item) == fate;
    }
    return count;
}

bson_t *scenario_item(const Scenario *scenario, int32_t item) {
    bson_t *document = bson_new();
    BSON_APPEND_INT32(document, "_id", item * ID_STEP);
    Fate fate = scenario_fate(scenario, item);
    if (fate != FATE_FILTERED) {
        BSON_APPEND_INT32(document, "divisor", fate == FATE_WRITTEN);
    }
    return document;
}

int32_t scenario_item_at(Value position, int32_t open) {
    return value_empty(position)
               ? open
               : (int32_t)(value_integer(value_field(position, "id")) + ID_STEP - 1) / ID_STEP;
}
