// Stored pages of partial groups, through the real merge. An input is `{process, pages: [[PARTIAL, ...]]}`,
// where a page may also be raw bytes. The functions of client.h and stream.h below stand in for the server.
#include "shared/partials/merge.h"
#include "shared/partials/spill.h"
#include "shared/source/stream.h"
#include "tests/fuzz/samples.h"
#include "tests/fuzz/target.h"
#include "tests/support/testing.h"

static Value pages;
static Field page;
static Buffer stored;

Client client_open(Connection *) {
    return (Client){};
}

void stream_find(Stream *, Place, bson_t *filter, bson_t *options, ReadFrom) {
    bson_destroy(filter);
    bson_destroy(options);
    page = (Field){};
}

static bool store(void *, Value written, Error *) {
    buffer_hold(&stored, written);
    return true;
}

bool stream_next(Stream *, Value *document, Error *error) {
    for (stored.size = 0; stored.size == 0 && value_next_field(pages, &page);) {
        Spill spill = {.run = POSITION_OPEN, .emit = store};
        FOR_EACH_FIELD (partial, page.value) {
            if (partial.value.type == BSON_TYPE_DOCUMENT) {
                spill_add(&spill, partial.value, error);
            }
        }
        spill_flush(&spill, error);
        spill_release(&spill);
        if (page.value.type == BSON_TYPE_BINARY) {
            g_autoptr(bson_t) raw = bson_new();
            value_append_to(raw, "data", page.value);
            store(nullptr, value_of_bson(raw), error);
        }
    }
    *document = stored.size > 0 ? value_document(stored.data) : (Value){};
    return true;
}

void stream_release(Stream *) {
}

static bool add_pages(void *seed, Value partial, Error *) {
    g_autoptr(bson_t) document = value_to_bson(partial);
    BCON_APPEND(seed, "pages", "[", "[", BCON_DOCUMENT(document), "]", "[", BCON_DOCUMENT(document), "]",
                BCON_BIN(BSON_SUBTYPE_BINARY, partial.data, partial.size), "]");
    return true;
}

static void sow_pages(GPtrArray *seeds) {
    g_auto(GStrv) accumulators = g_strsplit("sum avg stdDevPop min first last push addToSet", " ", 0);
    for (char **name = accumulators; *name; name++) {
        g_autoptr(bson_t) parts = json("{'process': [{'$group': {'_id': '$s', 'x': {'$%s': '$f'}, 'y': "
                                       "{'$%s': '$m'}, 'n': {'$sum': 1}}}]}",
                                       *name, *name);
        g_autoptr(bson_t) item = json("%s", SAMPLE_ITEM);
        Error error = {};
        g_autoptr(Pipeline) pipeline = pipeline_new(value_field(value_of_bson(parts), "process"), &error);
        bson_t *seed = bson_copy(parts);
        REQUIRE(pipeline && pipeline_apply(pipeline, value_of_bson(item), nullptr, nullptr, &error) &&
                grouping_drain(pipeline_grouping(pipeline), add_pages, seed, &error));
        sow_document(seeds, seed);
    }
}

static bool describe_result(void *, Value result, Error *) {
    g_free(value_json(result));
    return true;
}

static void run_pages(GBytes *input) {
    Error error = {};
    g_autoptr(Pipeline) pipeline = pipeline_new(value_field(document_of(input), "process"), &error);
    if (!pipeline || !pipeline_grouping(pipeline)) {
        return;
    }
    pages = value_field(document_of(input), "pages");
    surround_with_samples(pipeline, &pages);
    g_autoptr(Source) merge = merge_open(nullptr, &(Assignment){}, pipeline_grouping(pipeline), (Range){});
    for (Value partial; merge->next(merge, &partial, &error);) {
        if (value_missing(partial)) {
            return;
        }
        pipeline_finish(pipeline, partial, describe_result, nullptr, &error);
    }
    require_explained(&error);
}

const FuzzTarget PAGES_TARGET = {"pages", sow_pages, run_pages, true};
