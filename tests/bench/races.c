// Every contender's writes are acknowledged by a majority and journaled.
#include "tests/bench/races.h"

#include <string.h>

// $STAGES and $JOB are the race's.
#define ON_SERVER(last_stage)                                                                                \
    "run_command \"$URI\" bench \"{'aggregate': 'source', 'pipeline': [$STAGES, " last_stage "], "           \
    "'cursor': {}, 'writeConcern': {'w': 'majority', 'j': true}}\""

#define FLOOR(options) "floor \"$URI\" bench " options

const Contender CHUNKLINE = {.name = "chunkline", .command = "chunkline run \"$JOB\" --again"};

// Chunkline must read in `_id` order to be able to resume; a loop that cannot resume need not.
const Contender FLOOR_NATURAL = {.name = "floor, natural order", .command = FLOOR("")};
static const Contender FLOOR_BY_ID = {.name = "floor, _id order", .command = FLOOR("--id-order")};
const Contender RECEIPTS_NATURAL = {.name = "floor in transactions, natural order",
                                    .command = FLOOR("--transactions")};
static const Contender RECEIPTS_BY_ID = {.name = "floor in transactions, _id order",
                                         .command = FLOOR("--transactions --id-order")};

const Contender OUT = {.name = "$out", .command = ON_SERVER("{'\\$out': 'target'}")};
const Contender MERGE = {.name = "$merge", .command = ON_SERVER("{'\\$merge': 'target'}")};
// This form never upserts, so it is the server's best for a job that only inserts.
static const Contender MERGE_INSERTING = {
    .name = "$merge, whenMatched: fail",
    .command = ON_SERVER("{'\\$merge': {'into': 'target', 'whenMatched': 'fail'}}"),
};

static const Contender DUMP_RESTORE = {
    .name = "mongodump | mongorestore",
    .command = "mongodump \"$URI\" --db bench --collection source --archive | "
               "mongorestore \"$URI\" --archive --nsFrom bench.source --nsTo bench.target --noIndexRestore "
               "--writeConcern '{\"w\": \"majority\", \"j\": true}'",
    .output = GIVES_COPY,
};

#define SET_SPILLING(when)                                                                                   \
    "run_command \"$URI\" admin \"{'setParameter': 1, "                                                      \
    "'internalQuerySlotBasedExecutionHashAggIncreasedSpilling': '" when "'}\""

static const Contender OUT_AS_BUILT = {
    .name = "$out, with a debug build's spills",
    .command = SET_SPILLING("inDebug") " && " ON_SERVER("{'\\$out': 'target'}") " && " SET_SPILLING("never")};
const Contender PER_DAY = {.name = "$group for each day, in parallel",
                           .command = "per_day \"$URI\" \"$STAGES\""};
const Contender SCAN = {
    .name = "floor, reading each day", .command = "per_day \"$URI\"", .output = GIVES_NOTHING};

static const Contender UPDATE_MANY = {
    .name = "updateMany",
    .command = "run_command \"$URI\" bench \"{'update': 'target', 'updates': [{'q': {}, 'u': [$STAGES], "
               "'multi': true}], 'writeConcern': {'w': 'majority', 'j': true}}\""};
static const Contender AS_PIPELINE = {.name = "chunkline, as a pipeline",
                                      .command = "chunkline run jobs/expressions.yaml --again"};
// The race `insert` checks its output.
static const Contender CLEAN_INSERT = {.name = "chunkline, no bad items",
                                       .command = "chunkline run jobs/insert.yaml --again",
                                       .output = GIVES_NOTHING,
                                       .starts_clean = true};
// The reader serves its metrics, which are fetched a hundred times as often as is usual.
static const Contender SCRAPED = {
    .name = "chunkline, scraped ten times a second",
    .command = "curl --silent --rate 10/s --output /dev/null 'http://127.0.0.1:19570/metrics?[1-100000]' & "
               "CHUNKLINE_METRICS=127.0.0.1:19570 chunkline run \"$JOB\" --again && kill $!"};

static const char BUILD_SPRING[] = "spring/peer.sh --build";
#define SPRING_JOB(job) .command = "spring/peer.sh " job, .set_up = BUILD_SPRING

static const Contender SPRING_EMPTY = {
    .name = "spring, empty job", SPRING_JOB("empty"), .output = GIVES_NOTHING};
#define TUNED_SPRING_JOB(job) SPRING_JOB(job), .cost_target = 0.25, .start = &SPRING_EMPTY

const Contender SPRING_STATISTICS = {.name = "spring, tuned", TUNED_SPRING_JOB("statistics")};
const Contender SPRING = {.name = "spring, tuned", TUNED_SPRING_JOB("post")};
const Contender SPRING_RAW = {.name = "spring, tuned, raw BSON", TUNED_SPRING_JOB("post-raw")};
const Contender SPRING_DEFAULT_WRITER = {
    .name = "spring, default MongoItemWriter", SPRING_JOB("post-default-writer"), .start = &SPRING_EMPTY};

// For a job that writes as much as it reads, 90% of the floor will do in place of twice tuned Spring Batch.
#define SPRING_POSTING {&SPRING, 2}, {&SPRING_RAW, 2}, {&SPRING_DEFAULT_WRITER, 5}, {&SPRING_EMPTY, 0}
#define SPRING_SUMMING {&SPRING_STATISTICS, 3}, {&SPRING_EMPTY, 0}

static const char TEN_EXPRESSIONS[] =
    "{'$set': {'cents': {'$multiply': ['$amount', 100]}, 'size': {'$abs': '$amount'}, 'gross': {'$add': "
    "['$amount', '$reference']}, "
    "'direction': {'$cond': [{'$lt': ['$amount', 0]}, 'out', 'in']}, 'year': {'$year': '$at'}, 'label': "
    "{'$concat': ['$account', '/', '$kind']}, "
    "'code': {'$toLower': '$currency'}, 'purpose': {'$substrBytes': ['$memo', 0, 8]}, 'bucket': {'$mod': "
    "['$reference', 16]}, "
    "'party': {'$ifNull': ['$partner', '$counterparty']}}}";

#define TOTALS_BY(key) "{'$group': {'_id': " key ", 'entries': {'$sum': 1}, 'total': {'$sum': '$amount'}}}"

const char DAILY_TOTALS[] =
    TOTALS_BY("{'day': {'$dateTrunc': {'date': '$at', 'unit': 'day'}}, 'account': '$account'}");
const char SET_STATUS[] = "{'$set': {'status': 'posted'}}";

const Race RACES[] = {
    {
        .name = "rebuild",
        .job = "jobs/rebuild.yaml",
        .stages = SET_STATUS,
        .peers = {{&FLOOR_BY_ID, 0.9},
                  {&FLOOR_NATURAL, 0.9},
                  {&OUT, 1.4},
                  {&DUMP_RESTORE, 2.5},
                  {&SCRAPED, 0},
                  SPRING_POSTING},
    },
    {
        .name = "insert",
        .job = "jobs/insert.yaml",
        .stages = SET_STATUS,
        .live_target = true,
        .peers = {{&RECEIPTS_BY_ID, 0.9},
                  {&RECEIPTS_NATURAL, 0.9},
                  {&MERGE, 5},
                  {&MERGE_INSERTING, 0},
                  SPRING_POSTING},
    },
    {
        .name = "upsert",
        .job = "jobs/upsert.yaml",
        .stages = SET_STATUS,
        .live_target = true,
        .peers = {{&MERGE, 5}},
    },
    {
        .name = "small",
        .job = "jobs/insert.yaml",
        .stages = SET_STATUS,
        .entries = 100,
        .peers = {{&DUMP_RESTORE, 1.0 / 3}},
    },
    {
        .name = "statistics",
        .job = "jobs/statistics.yaml",
        .stages = DAILY_TOTALS,
        .peers = {{&OUT, 3}, {&PER_DAY, 3}, {&OUT_AS_BUILT, 0}, {&SCAN, 0}, SPRING_SUMMING},
    },
    {
        .name = "statistics-tenfold",
        .job = "jobs/statistics.yaml",
        .stages = DAILY_TOTALS,
        .tenfold = true,
        .peers = {{&OUT, 3}, {&PER_DAY, 3}, {&SCAN, 0}, SPRING_SUMMING},
    },
    {
        .name = "few-groups",
        .job = "jobs/few-groups.yaml",
        .stages = TOTALS_BY("'$kind'"),
        .peers = {{&OUT, 1}, {&OUT_AS_BUILT, 0}, {&SCAN, 0}},
    },
    {
        .name = "many-groups",
        .job = "jobs/many-groups.yaml",
        .stages = TOTALS_BY("{'account': '$account', 'memo': '$memo'}"),
        .peers = {{&OUT, 1}},
    },
    {
        .name = "expressions",
        .job = "jobs/expressions.yaml",
        .stages = TEN_EXPRESSIONS,
        .peers = {{&OUT, 2}},
    },
    {
        .name = "lua",
        .job = "jobs/lua.yaml",
        .stages = TEN_EXPRESSIONS,
        .peers = {{&AS_PIPELINE, 0.6}},
    },
    {
        .name = "lookup",
        .job = "jobs/lookup.yaml",
        .stages = "{'$lookup': {'from': 'parties', 'localField': 'counterparty', 'foreignField': '_id', "
                  "'as': 'party'}}",
        // CP-00000 to CP-99999, of which the ledger names half.
        .preparation =
            "{'$limit': 1}, {'$project': {'n': {'$range': [100000, 200000]}}}, {'$unwind': '$n'}, "
            "{'$project': {'_id': {'$concat': ['CP-', {'$substrBytes': [{'$toString': '$n'}, 1, 5]}]}, "
            "'name': {'$concat': ['Party ', {'$toString': '$n'}]}, 'rating': {'$mod': ['$n', 7]}}}, {'$out': "
            "'parties'}",
        .peers = {{&OUT, 3}},
    },
    {
        .name = "update",
        .job = "jobs/update.yaml",
        .stages = "{'$set': {'amount': {'$multiply': ['$amount', 100]}}}",
        .preparation = "{'$out': 'target'}",
        .peers = {{&UPDATE_MANY, 1}},
    },
    {
        .name = "bad-items",
        .job = "jobs/bad-items.yaml",
        .stages = "{'$match': {'reference': {'$not': {'$mod': [100, 0]}}}}, {'$set': {'share': {'$divide': "
                  "[1, {'$mod': ['$reference', 100]}]}}}",
        .live_target = true,
        .peers = {{&CLEAN_INSERT, 0.5}},
    },
    {
        .name = "duplicates",
        .job = "jobs/duplicates.yaml",
        .stages = SET_STATUS,
        .preparation = "{'$match': {'reference': {'$mod': [100, 0]}}}, {'$set': {'status': 'posted'}}, "
                       "{'$out': 'target'}",
        .live_target = true,
        .peers = {{&CLEAN_INSERT, 0.5}},
    },
    {},
};

const Weighing WEIGHINGS[] = {
    {.race = "rebuild", .scale = 1},
    {.race = "statistics", .scale = 1},
    {.race = "import-csv", .scale = 1},
    {.race = "import-jsonl", .scale = 1},
    {.race = "export-csv", .scale = 1},
    {.race = "export-jsonl", .scale = 1},
    {.race = "statistics", .scale = 5, .days = 1},
    {.race = "many-groups", .scale = 10, .slice = "ACC-000007"},
    {.race = "statistics", .scale = 10},
    {.race = "rebuild", .scale = 10},
    {.race = "import-csv", .scale = 10},
    {.race = "import-jsonl", .scale = 10},
    {.race = "export-csv", .scale = 10},
    {.race = "export-jsonl", .scale = 10},
    {},
};

const Race *race_named(const char *name) {
    const Race *race = RACES;
    while (strcmp(race->name, name) != 0) {
        race = race[1].name ? race + 1 : FILE_RACES;
    }
    return race;
}
