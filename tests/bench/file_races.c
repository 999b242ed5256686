// Files in and out. The inputs are mongoexport's, and mongoimport reads the outputs back to compare them.
#include "tests/bench/races.h"

#define TOOL(name, collection) name " \"$URI\" --db bench --collection " collection " "
#define EXPORT(options) TOOL("mongoexport", "source") "--out \"$FILE\" " options
#define IMPORT(options)                                                                                      \
    TOOL("mongoimport", "target")                                                                            \
    "--file \"$FILE\" --writeConcern '{\"w\": \"majority\", \"j\": true}' " options

#define COLUMNS "at,account,kind,amount,currency,counterparty,reference,memo"
#define TYPED_COLUMNS                                                                                        \
    "at.date(2006-01-02T15:04:05.000Z),account.string(),kind.string(),amount.decimal(),currency.string(),"   \
    "counterparty.string(),reference.int64(),memo.string()"
#define TYPED_CSV(columns) "--type csv --columnsHaveTypes --fields '" columns "'"

// Each has the target, so the one with the lowest ratio decides.
#define IMPORTER(workers, options, target)                                                                   \
    {&(const Contender){.name = "mongoimport -j " #workers,                                                  \
                        .command = IMPORT("--numInsertionWorkers " #workers " " options)},                   \
     target}
#define IMPORTERS(...)                                                                                       \
    IMPORTER(1, __VA_ARGS__), IMPORTER(2, __VA_ARGS__), IMPORTER(4, __VA_ARGS__), IMPORTER(8, __VA_ARGS__)

static const Contender CSV_REBUILD = {.name = "chunkline, as a rebuild",
                                      .command = "chunkline run jobs/import-csv-rebuild.yaml --again"};
static const Contender JSONL_REBUILD = {.name = "chunkline, as a rebuild",
                                        .command = "chunkline run jobs/import-jsonl-rebuild.yaml --again"};
static const Contender CSV_EXPORT = {.name = "mongoexport",
                                     .command = EXPORT("--type csv --fields _id," COLUMNS)};
static const Contender JSONL_EXPORT = {.name = "mongoexport", .command = EXPORT("")};

// Each importer makes its own ids for rows that have none.
#define ID_BY_CONTENT "{'$set': {'_id': '$reference'}}"
// mongoexport writes a small long as a plain number.
#define LONG_AGAIN "{'$set': {'reference': {'$toLong': '$reference'}}}"
// The floor takes the same documents from the source, not from the file, and adds this field.
#define WITHOUT_STATUS "{'$unset': 'status'}"

static const char EVERYTHING[] = "{'$match': {}}";

const Race FILE_RACES[] = {
    {
        .name = "import-csv",
        .job = "jobs/import-csv.yaml",
        .stages = ID_BY_CONTENT,
        .live_target = true,
        .input = EXPORT("--type csv --noHeaderLine --fields " COLUMNS),
        .levelling = ID_BY_CONTENT ", " WITHOUT_STATUS,
        .peers = {IMPORTERS(TYPED_CSV(TYPED_COLUMNS), 2),
                  {&RECEIPTS_NATURAL, 0},
                  {&FLOOR_NATURAL, 0},
                  {&CSV_REBUILD, 0}},
    },
    {
        .name = "import-jsonl",
        .job = "jobs/import-jsonl.yaml",
        .stages = EVERYTHING,
        .live_target = true,
        .input = EXPORT(""),
        .levelling = LONG_AGAIN ", " WITHOUT_STATUS,
        .peers = {IMPORTERS("", 2.5), {&RECEIPTS_NATURAL, 0}, {&FLOOR_NATURAL, 0}, {&JSONL_REBUILD, 0}},
    },
    {
        .name = "export-csv",
        .job = "jobs/export-csv.yaml",
        .stages = EVERYTHING,
        // The header is the one row that does not parse; the comparison would show another as missing.
        .read_back = IMPORT(TYPED_CSV("_id.string()," TYPED_COLUMNS) " --parseGrace skipRow -j 4"),
        // mongoexport puts ObjectId(...) around the digits.
        .levelling = "{'$set': {'_id': {'$toObjectId': {'$substrBytes': [{'$replaceOne': {'input': '$_id', "
                     "'find': 'ObjectId(', 'replacement': ''}}, 0, 24]}}}}",
        .peers = {{&CSV_EXPORT, 3}},
    },
    {
        .name = "export-jsonl",
        .job = "jobs/export-jsonl.yaml",
        .stages = EVERYTHING,
        .read_back = IMPORT("-j 4"),
        .levelling = LONG_AGAIN,
        .peers = {{&JSONL_EXPORT, 5}},
    },
    {},
};
