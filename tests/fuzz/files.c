// The decoders, whose records must not depend on how a file is cut, and the encoders, whose files must read
// back.
#include "shared/file/encoder.h"
#include "tests/fuzz/reading.h"
#include "tests/fuzz/samples.h"
#include "tests/fuzz/target.h"
#include "tests/support/testing.h"

constexpr size_t WHOLE = 1 << 20;

static void require_same_however_cut(const char *read, GBytes *file) {
    g_auto(Reading) whole = read_in_slabs(read, file, WHOLE, WHOLE);
    size_t size = g_bytes_get_size(file);
    g_auto(Reading) parts = read_in_slabs(read, file, 1 + (size % 61), 1 + (int64_t)(size % 3));
    REQUIRE(whole.failed == parts.failed);
    if (!whole.failed) {
        REQUIRE(g_string_equal(whole.faults, parts.faults));
        REQUIRE(whole.documents->len == parts.documents->len);
        REQUIRE(!whole.count ||
                memcmp(whole.documents->data, parts.documents->data, whole.documents->len) == 0);
    }
}

#define TYPED "'types': {'i': 'int', 'l': 'long', 'f': 'double', 'm': 'decimal', 't': 'date', 'b': 'bool'}"

// An input's first byte picks one.
static const char *const TABLES[] = {
    "'file': 'a.csv'",
    "'file': 'a.csv', " TYPED,
    "'file': 'a.csv', 'decimal_mark': ',', 'date_format': '%d.%m.%Y', 'timezone': 'Europe/Berlin', " TYPED,
    "'file': 'a.csv', 'columns': ['_id', 'a.b', 'a.c'], 'skip_lines': 1, 'types': {'_id': 'objectId'}",
    "'file': 'a.tsv', 'quotes': false",
};

static void sow_tables(GPtrArray *seeds) {
    sow_text(seeds, "2Report\n\na,b.c,b.d\r\n1,\"x\"\"\ny\",\r\n\r\n2,é,3,4\n");
    sow_text(seeds, "2sep=;\n_id;b\n1;=\"01\"\r2;\"");
    sow_text(seeds,
             "3i,l,f,m,t,b\n1,\"-1,234\",1e3,($12.50),2024-03-01T09:30Z,yes\n,,.5,1%,3/14/2024 1:05 PM,0\n");
    sow_text(seeds, "4i;l;f;m;t;b\n1;1.234;1,5;1 234,50 €;31.03.2024;TRUE\n");
    sow_text(seeds, "5title\n0123456789abcdef01234567,a,b\n");
    sow_text(seeds, "6a\tb\n\"1\t2\n");
}

static void run_table(GBytes *input) {
    size_t size = 0;
    const uint8_t *data = g_bytes_get_data(input, &size);
    if (size > 0) {
        g_autoptr(GBytes) file = g_bytes_new_from_bytes(input, 1, size - 1);
        require_same_however_cut(TABLES[data[0] % G_N_ELEMENTS(TABLES)], file);
    }
}

const FuzzTarget CSV_TARGET = {"csv", sow_tables, run_table, false};

static void sow_json(GPtrArray *seeds) {
    static const char *const SHAPES[][3] = {{"", "\n\n", "\n"}, {"[\n", ",\n", "]"}, {"{'a':\n", "}\n", ""}};
    for (size_t index = 0; index < G_N_ELEMENTS(SHAPES); index++) {
        const char *const *shape = SHAPES[index];
        g_autofree char *text = g_strconcat(shape[0], SAMPLE_ITEM, shape[1], EXTREME_ITEM, shape[2], nullptr);
        sow_text(seeds, g_strdelimit(text, "'", '"'));
    }
    sow_text(seeds,
             "{\"a\":\"\\ud83d\\ude00\\n\",\"b\":{\"$uuid\":\"01234567-89ab-4def-8123-456789abcdef\"}}\r\n"
             "{\"a\":{\"$regex\":\"a\",\"$options\":\"\"},\"b\":{\"$binary\":\"AA==\",\"$type\":\"2\"}}\n{");
}

static void run_json(GBytes *input) {
    require_same_however_cut("'file': 'a.json'", input);
}

const FuzzTarget JSON_TARGET = {"json", sow_json, run_json, false};

static void sow_items(GPtrArray *seeds) {
    sow_document(seeds, json("%s", SAMPLE_ITEM));
    sow_document(seeds, json("%s", EXTREME_ITEM));
}

static void run_bson(GBytes *input) {
    require_same_however_cut("'file': 'a.bson'", input);
}

const FuzzTarget BSON_TARGET = {"bson", sow_items, run_bson, true};

// A file of the one document, or nullptr if the format cannot hold it.
static GBytes *encode(const char *write, Value document) {
    g_autoptr(bson_t) section = json("{%s}", write);
    FileOutput output = {};
    Error error = {};
    REQUIRE(file_output_read(value_of_bson(section), &output, &error));
    g_autoptr(Encoder) encoder = encoder_new(&output);
    g_autoptr(GBytes) opening = encoder_opening(encoder);
    g_auto(Buffer) text = {};
    buffer_append(&text, g_bytes_get_data(opening, nullptr), g_bytes_get_size(opening));
    if (!encoder_add(encoder, document, &text, &error)) {
        REQUIRE(error.kind == ERROR_ITEM && text.size == g_bytes_get_size(opening));
        return nullptr;
    }
    return encoder_seal(encoder, &text);
}

#define PRINTED(bytes) (int)g_bytes_get_size(bytes), (const char *)g_bytes_get_data(bytes, nullptr)

// JSON's reader sorts a regular expression's options, as the standard asks.
static bool is_same_file(GBytes *file, GBytes *again) {
    size_t size = 0;
    const char *text = g_bytes_get_data(file, &size);
    return g_bytes_equal(file, again) ||
           (g_strstr_len(text, (gssize)size, "$regularExpression") && size == g_bytes_get_size(again));
}

// JSON keeps no array's keys and no NaN's bits, so what is read back need only give the same file.
static void require_round_trip(const char *name, Value document) {
    g_autoptr(GBytes) file = encode(name, document);
    if (file) {
        g_auto(Reading) reading = read_in_slabs(name, file, WHOLE, WHOLE);
        REQUIRE(!reading.failed && reading.count == 1);
        if (reading.faults->len > 0) {
            REQUIRE(strstr(reading.faults->str, "has two fields named"));
            return;
        }
        g_autoptr(GBytes) again = encode(name, value_document(reading.documents->data));
        REQUIRE(again);
        if (!value_missing(value_field(document, "_id")) && !is_same_file(file, again)) {
            g_error("%.*s came back as %.*s", PRINTED(file), PRINTED(again));
        }
    }
}

// Text comes back as it was, or behind the apostrophe that keeps a spreadsheet from running it.
static void require_one_row(Value document) {
    g_autoptr(GBytes) file =
        encode("'file': 'a.csv', 'fields': ['s', 'm', 'f', 't', 'a', 'a.0', 'o', 'o.b']", document);
    if (!file) {
        return;
    }
    g_auto(Reading) reading = read_in_slabs("'file': 'a.csv', 'skip_lines': 1, 'delimiter': ',', 'columns': "
                                            "['s', 'b', 'c', 'd', 'e', 'f', 'g', 'h']",
                                            file, WHOLE, WHOLE);
    const char *written = value_text(value_field(document, "s"));
    if (written && *written && strlen(written) + 5 == value_field(document, "s").size) {
        REQUIRE(!reading.failed && reading.count == 1);
        const char *read = value_text(value_field(value_document(reading.documents->data), "s"));
        REQUIRE(reading.faults->len > 0 || g_str_equal(read, written) ||
                (*read == '\'' && g_str_equal(read + 1, written)));
    }
}

static void run_encoders(GBytes *input) {
    Value document = document_of(input);
    if (!value_missing(document)) {
        require_round_trip("'file': 'a.jsonl'", document);
        require_round_trip("'file': 'a.bson'", document);
        require_one_row(document);
    }
}

const FuzzTarget ENCODERS_TARGET = {"encoders", sow_items, run_encoders, true};
