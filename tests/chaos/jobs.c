#include "tests/chaos/jobs.h"

#include "tests/support/files.h"

constexpr int ITEMS = 1500;
// Enough partitions for them to go out in bundles, or few enough for two months.
constexpr int DAYS = 100;
constexpr int DAYS_OF_HALVES = 50;

#define SLIM "{'$unset': 'padding'}"
#define POST                                                                                                 \
    SLIM ", {'$match': {'account': {'$ne': 5}}}, {'$set': {'cents': {'$multiply': ['$amount', 100]}}}"
#define FAIL_SOME ", {'$set': {'share': {'$divide': ['$amount', {'$mod': ['$_id', 41]}]}}}"
#define OLD_ROWS(every) "{'$match': {'_id': {'$mod': [" #every ", 0]}}}, " SLIM ", {'$set': {'old': true}}"
#define TALLY                                                                                                \
    "{'$group': {'_id': '$account', 'total': {'$sum': '$amount'}, 'ids': {'$push': '$_id'}}}, {plugin: "     \
    "pace}"

// Their number has no factor in common with the usual numbers of lanes.
static const JobKind KINDS[] = {
    {"insert", POST, "mode: insert", .target = "target"},
    {"upsert", SLIM ", {'$set': {'last': '$_id'}}, {'$unset': '_id'}", "mode: upsert, key: [account]",
     .target = "target", "{'$group': {'_id': '$account'}}, {'$set': {'account': '$_id'}}", "account"},
    {"update", "{'$set': {'amount': {'$multiply': ['$amount', 100]}}}", "mode: update", .target = "source"},
    {"delete", POST, "mode: delete", .target = "target", OLD_ROWS(2)},
    {"rebuild", POST, "mode: rebuild, scope: all", .target = "target", OLD_ROWS(7)},
    {"scope", POST ", {'$match': {'account': {'$lt': 150}}}", "mode: rebuild, scope: {account: {'$lt': 150}}",
     .target = "target", OLD_ROWS(7)},
    {"group", TALLY, "mode: rebuild, scope: all", .target = "target", OLD_ROWS(7)},
    {"group-upsert", TALLY, "mode: upsert", .target = "target", OLD_ROWS(7)},
    {"skips", POST FAIL_SOME, "mode: insert", .target = "target", OLD_ROWS(97)},
    {"rebuild-skips", POST FAIL_SOME, "mode: rebuild, scope: all", .target = "target", OLD_ROWS(7)},
    {"import", POST, "mode: insert", .target = "target", .from_file = true},
    {"export", POST FAIL_SOME, .write = "file: " OUTPUT_FOLDER "/posted.jsonl"},
    {"convert", POST, "file: " OUTPUT_FOLDER "/posted.csv.gz, fields: [_id, account, cents]",
     .from_file = true},
};

static const Layout LAYOUTS[] = {
    {.name = "whole"},
    {"remote", .handler = "remote"},
    {"halves", "remote", true},
    {"chunks", .handler = "chunks"},
    {"local", .handler = "local"},
};

ChaosJob job_of_seed(uint32_t seed) {
    const JobKind *kind = &KINDS[seed % G_N_ELEMENTS(KINDS)];
    return (ChaosJob){kind, &LAYOUTS[kind->from_file ? 0 : seed % G_N_ELEMENTS(LAYOUTS)]};
}

bool job_uses_workers(ChaosJob job) {
    return g_strcmp0(job.layout->handler, "local") != 0;
}

// The padding makes the source larger than the reader holds, so that its cursor stays open.
static void fill_source(mongoc_database_t *bank, const Layout *layout) {
    bool long_cursors = layout->halves || !layout->handler || strcmp(layout->handler, "chunks") == 0;
    g_autofree char *padding = g_strnfill(long_cursors ? 7000 : 10, 'x');
    db_do(bank,
          "{'aggregate': 1, 'cursor': {}, 'pipeline': [{'$documents': [{'_id': {'$range': [0, %d]}}]}, "
          "{'$unwind': '$_id'}, {'$set': {'account': {'$mod': [{'$multiply': ['$_id', '$_id']}, 401]}, "
          "'amount': {'$add': ['$_id', 1]}, 'padding': '%s', 'at': {'$add': [{'$date': "
          "'2024-01-01T00:00:00Z'}, "
          "{'$multiply': [{'$mod': ['$_id', %d]}, 86400000]}]}}}, {'$merge': 'source'}]}",
          ITEMS, padding, layout->halves ? DAYS_OF_HALVES : DAYS);
    db_do(bank, "{'createIndexes': 'source', 'indexes': [{'key': {'at': 1}, 'name': 'at'}]}");
}

static void write_source_file(const char *folder) {
    g_autoptr(GString) text = g_string_new("_id,account,amount\n");
    for (int id = 0; id < ITEMS; id++) {
        g_string_append_printf(text, "%d,%d,%d%s\n", id, id % 37, id + 1, id % 101 ? "" : " or so");
    }
    g_free(file_put(folder, "source.csv", text->str));
}

static char *partition_line(ChaosJob job) {
    if (!job.layout->handler) {
        return g_strdup("");
    }
    const char *cut = "field: at, by: [month, day]";
    if (g_strcmp0(job.kind->target, "source") == 0) {
        cut = job.layout->halves ? "field: _id, by: key, count: 2" : "field: _id, by: key, count: 50";
    } else if (job.layout->halves) {
        cut = "field: at, by: month";
    }
    return g_strdup_printf("partition: {%s, handler: %s}", cut, job.layout->handler);
}

void job_prepare(ChaosJob job, mongoc_database_t *bank, const char *folder) {
    const JobKind *kind = job.kind;
    if (kind->from_file) {
        write_source_file(folder);
    } else {
        fill_source(bank, job.layout);
    }
    if (kind->before) {
        bson_destroy(db_first(bank, "source", "%s, {'$merge': 'target'}", kind->before));
        db_do(bank,
              "{'createIndexes': 'target', 'indexes': [{'key': {'%s': 1}, 'name': 'own', 'unique': %s}]}",
              kind->unique ? kind->unique : "account", kind->unique ? "true" : "false");
    }
    g_autofree char *partition = partition_line(job);
    g_autofree char *target =
        kind->target ? g_strdup_printf("collection: bank.%s, ", kind->target) : g_strdup("");
    bool skips = kind->from_file || strstr(kind->process, FAIL_SOME);
    g_autofree char *text =
        g_strdup_printf("job: chaos\n"
                        "steps:\n"
                        "  - name: only\n"
                        "    read: {%s}\n"
                        "    process: [{plugin: pace}, %s]\n"
                        "    write: {%s%s}\n"
                        "    chunk_size: 12\n"
                        "    skip_limit: %d\n"
                        "    %s\n",
                        kind->from_file ? "file: source.csv, types: {_id: int, account: int, amount: int}"
                                        : "collection: bank.source",
                        kind->process, target, kind->write, skips ? 100 : 0, partition);
    g_free(file_put(folder, "job.yaml", text));
}
