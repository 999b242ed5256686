// A slab as a worker gets it, with a layout and a range that need not be its own.
#include "shared/file/mark.h"
#include "shared/file/records.h"
#include "shared/work/tray.h"
#include "tests/fuzz/target.h"
#include "tests/support/testing.h"

static void sow_slab(GPtrArray *seeds, const char *read, const char *text) {
    g_autoptr(bson_t) section = json("{%s}", read);
    FileInput input = {};
    Error error = {};
    Mark first = {};
    REQUIRE(file_input_read(value_of_bson(section), &input, &error));
    g_autoptr(bson_t) layout =
        decoder_of(input.name.format)->inspect(&input, (Slab){text, strlen(text), true}, &first, &error);
    REQUIRE(layout);
    g_autoptr(bson_t) from = mark_position(first);
    sow_document(seeds, BCON_NEW("read", BCON_DOCUMENT(section), "layout", BCON_DOCUMENT(layout), "from",
                                 BCON_DOCUMENT(from), "slab", BCON_UTF8(text + first.offset)));
}

static void sow_slabs(GPtrArray *seeds) {
    sow_slab(seeds, "'file': 'a.csv', 'types': {'t': 'date', 'a.m': 'decimal'}, 'date_format': '%d.%m.%Y'",
             "t,a.m,a.s\n01.03.2024,1.5,x\n1,2\n");
    sow_slab(seeds, "'file': 'a.json'", "[{\"a\": 1},\n2]");
    sow_slab(seeds, "'file': 'a.jsonl'", "{\"a\": 1}\n{\n");
}

static void run_slab(GBytes *bytes) {
    Value document = document_of(bytes);
    Value read = value_field(document, "read");
    const char *text = value_text(value_field(document, "slab"));
    FileInput input = {};
    Error error = {};
    if (!text || !value_text(value_field(read, "file")) || !file_input_read(read, &input, &error)) {
        return;
    }
    g_autoptr(bson_t) context = BCON_NEW("file", "a");
    value_append_to(context, "layout", value_field(document, "layout"));
    g_autoptr(GBytes) slab = g_bytes_new(text, strlen(text));
    Records *records = records_parse(&input, value_of_bson(context), range_from(document), slab, "", &error);
    if (!records) {
        require_explained(&error);
        return;
    }
    Tray tray = {};
    REQUIRE(tray_fill_records(&tray, records, &error));
    for (guint index = 0; index < tray.items->len; index++) {
        tray_blame(&tray, index, &error);
        bson_destroy(records_position(records, index));
    }
    tray_release(&tray);
}

const FuzzTarget SLAB_TARGET = {"slab", sow_slabs, run_slab, true};
