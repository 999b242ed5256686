// Other shapes, sizes and interfaces. In none should we be slower than the best peer that gives the same
// guarantee: `$out` publishes all or nothing, and `$merge` may be run again. The others only stand beside
// them.
#include "tests/bench/races.h"

#define COPY_PEERS {&OUT, 1}, {&FLOOR_NATURAL, 0}, {&SPRING_RAW, 0}
#define COPY(row, ...)                                                                                       \
    {.name = row, .job = "jobs/rebuild.yaml", .stages = SET_STATUS, .peers = {COPY_PEERS}, __VA_ARGS__}
#define SUM(row, ...)                                                                                        \
    {.name = row,                                                                                            \
     .job = "jobs/statistics.yaml",                                                                          \
     .stages = DAILY_TOTALS,                                                                                 \
     .peers = {{&OUT, 1}, {&PER_DAY, 0}, {&SCAN, 0}, {&SPRING_STATISTICS, 0}},                               \
     __VA_ARGS__}

#define CHUNKLINE_AS(line) &(const Contender){.name = "chunkline", .command = (line)}
#define HANDLER(handler) CHUNKLINE_AS("chunkline run jobs/partitioned.yaml handler=" handler " --again")

static const Contender NEARBY = {.name = "chunkline, relayed with no delay", .command = "./nodes.sh 0"};
#define DISTANT(mode, milliseconds)                                                                          \
    {                                                                                                        \
        .name = "delay-" mode "-" milliseconds "ms", .job = "jobs/" mode ".yaml", .stages = SET_STATUS,      \
        .ours = CHUNKLINE_AS("./nodes.sh " milliseconds), .peers = {                                         \
            {&NEARBY, 0.8}                                                                                   \
        }                                                                                                    \
    }

const Race WIDE_RACES[] = {
    COPY("shape-100B", .form = LEDGER_100_B),
    COPY("shape-2KB", .form = LEDGER_2_KB, .fewer = 5),
    SUM("shape-2KB-statistics", .form = LEDGER_2_KB, .fewer = 5),
    COPY("shape-100KB", .form = LEDGER_100_KB, .fewer = 250),
    SUM("shape-100KB-statistics", .form = LEDGER_100_KB, .fewer = 250),
    COPY("shape-200-fields", .form = LEDGER_200_FIELDS, .fewer = 5),
    COPY("shape-deep-arrays", .form = LEDGER_DEEP_ARRAYS, .fewer = 5),
    COPY("shape-string-ids", .form = LEDGER_STRING_IDS),
    COPY("shape-skewed-days", .form = LEDGER_SKEWED, .ours = HANDLER("remote")),
    SUM("shape-skewed-days-statistics", .form = LEDGER_SKEWED),
    {
        .name = "shape-three-indexes",
        .job = "jobs/insert.yaml",
        .stages = SET_STATUS,
        .live_target = true,
        .indexes = "{'key': {'at': 1}, 'name': 'at'}, {'key': {'account': 1, 'at': 1}, 'name': 'account'}, "
                   "{'key': {'counterparty': 1}, 'name': 'counterparty'}",
        .peers = {{&MERGE, 1}, {&FLOOR_NATURAL, 0}, {&SPRING_RAW, 0}},
    },
    {
        .name = "shape-filter",
        .job = "jobs/filter.yaml",
        .stages = "{'$match': {'account': {'$lt': 'ACC-000002'}}}, {'$set': {'status': 'posted'}}",
        .peers = {{&OUT, 1}},
    },
    COPY("interface-tcp", .ours = CHUNKLINE_AS("./nodes.sh")),
    COPY("interface-remote", .ours = HANDLER("remote")),
    COPY("interface-local", .ours = HANDLER("local")),
    COPY("interface-chunks", .ours = HANDLER("chunks")),
    DISTANT("rebuild", "2"),
    DISTANT("rebuild", "20"),
    DISTANT("insert", "2"),
    DISTANT("insert", "20"),
    COPY("size-1000", .entries = 1000),
    COPY("size-tenfold", .tenfold = true),
    {},
};
