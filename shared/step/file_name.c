#include "shared/step/file_name.h"

#include "shared/step/keys.h"

static const Vocabulary FORMATS = {
    "file format", WORD_LIST([FORMAT_CSV] = "csv", [FORMAT_TSV] = "tsv", [FORMAT_JSONL] = "jsonl",
                             [FORMAT_JSON] = "json", [FORMAT_BSON] = "bson")};

const char *file_format_name(FileFormat format) {
    return FORMATS.known[format];
}

bool file_name_read(Value section, FileName *name, Error *error) {
    const char *format = nullptr;
    if (!key_text(section, "file", &name->path, error) || !key_text(section, "format", &format, error)) {
        return false;
    }
    const void *at = value_field(section, "file").data;
    if (!name->path || !*name->path) {
        return FAIL_AT(error, at, "`file` is empty; give a path");
    }
    g_autofree char *plain = g_ascii_strdown(name->path, -1);
    name->gzipped = g_str_has_suffix(plain, ".gz");
    plain[strlen(plain) - (name->gzipped ? strlen(".gz") : 0)] = 0;
    const char *dot = strrchr(plain, '.');
    const char *ending = g_strcmp0(dot, ".ndjson") == 0 ? "jsonl" : dot ? dot + 1 : "";
    if (!format && !g_strv_contains(FORMATS.known, ending)) {
        return FAIL_AT(
            error, at,
            "the name `%s` does not tell the file's format; add `format:` with csv, tsv, jsonl, json or bson",
            name->path);
    }
    size_t index = 0;
    bool found = vocabulary_find(&FORMATS, format ? format : ending, value_field(section, "format").data,
                                 &index, error);
    name->format = (FileFormat)index;
    return found;
}
