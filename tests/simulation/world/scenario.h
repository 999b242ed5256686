// What a seed decides before the run: the step, the cluster, and how often each kind of fault strikes.
#pragma once

#include "shared/step/assignment.h"
#include "shared/step/partitioning.h"

typedef enum {
    ROLE_OF_READER,
    ROLE_OF_BROKER,
    ROLE_OF_WORKER,
    ROLE_OF_OUTSIDER, // the operator, and the database as it serves a late request
    ROLE_COUNT,
} Role;

// The source's items have the `_id`s 0, 10, 20 and so on, so that a cut may fall between two.
constexpr int32_t ID_STEP = 10;
constexpr int32_t MOST_PARTITIONS = 5;

typedef struct {
    int32_t items;
    int32_t filtered_every; // 0 for none, like the next
    int32_t bad_every;
    int32_t partitions;
    int32_t cuts[MOST_PARTITIONS + 1]; // `_id`s
    bool joins_next[MOST_PARTITIONS];
    Handler handler;
    WritePath path;
    bool ordered;
    int32_t grid;
    int32_t chunk_size;
    int32_t commit_size; // the items after which a worker's bench counts as full
    int32_t rate;        // in the job file, or 0
    bool pace_varies;    // while faults last, a secondary lags and an operator sets a rate now and then
    size_t reader_bytes;
    int32_t workers;
    unsigned threads;
    int64_t database_pace; // the longest that a request or a reply usually takes
    int64_t network_pace;
    int64_t first_item_takes;

    // Each rate is one in so many, or 0 for never.
    int64_t upset_rate[ROLE_COUNT];
    int64_t message_fault_rate;
    int64_t request_fault_rate;
    const char *late_kind; // of request, which is often given up on and arrives late; or nullptr
    int32_t upsets;        // crashes, freezes and stops, at most
    int64_t faults_wait;   // or most would strike before any work is done
    int64_t faults_last;
} Scenario;

Scenario scenario_draw();

// The caller frees it.
char *scenario_describe(const Scenario *scenario);

// The step, as a job file would give it.
bson_t *scenario_step(const Scenario *scenario);

typedef enum {
    FATE_WRITTEN,
    FATE_FILTERED,
    FATE_SKIPPED,
} Fate;

Fate scenario_fate(const Scenario *scenario, int32_t item);
int32_t scenario_count(const Scenario *scenario, Fate fate);

// The caller destroys it.
bson_t *scenario_item(const Scenario *scenario, int32_t item);

// The first item at or after a position; `open` if the position is empty.
int32_t scenario_item_at(Value position, int32_t open);
