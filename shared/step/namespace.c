#include "shared/step/namespace.h"

#include "shared/step/keys.h"

constexpr size_t MAX_DATABASE_BYTES = 63;
constexpr size_t MAX_NAMESPACE_BYTES = 255;

bool namespace_read_connection(Value section, Namespace *name, Error *error) {
    const char *text = nullptr;
    if (!key_text(section, "connection", &text, error)) {
        return false;
    }
    if (!text) {
        return true;
    }
    // The text is not repeated, as it may be a URI with a password.
    if (!g_regex_match_simple("^[A-Za-z0-9_-]{1,64}\\z", text, 0, 0)) {
        return FAIL_AT(
            error, value_field(section, "connection").data,
            "`connection` must be a name of letters, digits, `-` and `_`; for `connection: archive`, "
            "put the URI in CHUNKLINE_MONGO_URI_ARCHIVE");
    }
    name->connection = g_strdelimit(g_ascii_strdown(text, -1), "-", '_');
    return true;
}

// nullptr if there is none.
static const char *find_flaw(const char *text) {
    size_t database_length = strcspn(text, ".");
    if (database_length == 0 || !text[database_length] || !text[database_length + 1]) {
        return "name the database and the collection, as in `bank.ledger`";
    }
    if (database_length > MAX_DATABASE_BYTES || strlen(text) > MAX_NAMESPACE_BYTES) {
        return "keep the database's name within 63 bytes, and the whole within 255";
    }
    if (strcspn(text, "/\\ \"$") < database_length) {
        return "a database's name has no space, `/`, `\\`, `\"` or `$`";
    }
    if (g_regex_match_simple("\\$|\\p{Cc}|\\.\\.|[.\\s]\\z|^[^.]*\\.\\s", text, 0, 0)) {
        return "a collection's name has no `$`, `..` or control character, and no space or dot at its ends";
    }
    return nullptr;
}

bool namespace_read(Value section, Namespace *name, Error *error) {
    const char *text = "";
    if (!key_require(section, "collection", "bank.ledger", error) ||
        !key_text(section, "collection", &text, error)) {
        return false;
    }
    const char *flaw = find_flaw(text);
    if (flaw) {
        return FAIL_AT(error, value_field(section, "collection").data,
                       "`%.300s` is not a valid collection; %s", strstr(text, "://") ? "a URI" : text, flaw);
    }
    size_t database_length = strcspn(text, ".");
    name->database = g_strndup(text, database_length);
    name->collection = g_strdup(text + database_length + 1);
    return namespace_read_connection(section, name, error);
}

void namespace_release(Namespace *name) {
    g_free(name->connection);
    g_free(name->database);
    g_free(name->collection);
    *name = (Namespace){};
}

bool namespace_equal(const Namespace *left, const Namespace *right) {
    return left->database && right->database && g_strcmp0(left->connection, right->connection) == 0 &&
           g_str_equal(left->database, right->database) && g_str_equal(left->collection, right->collection);
}

bool namespace_reserved(const Namespace *name) {
    g_autofree char *database = g_ascii_strdown(name->database, -1);
    return g_strv_contains(WORD_LIST("admin", "config", "local"), database) ||
           g_str_has_prefix(name->collection, "system.");
}

char *namespace_describe(const Namespace *name) {
    return g_strconcat(name->database, ".", name->collection, name->connection ? " on " : nullptr,
                       name->connection, nullptr);
}

char *step_describe_source(const StepDefinition *step) {
    return step_reads_files(step) ? g_strdup(step->input.name.path) : namespace_describe(&step->source);
}

char *step_describe_target(const StepDefinition *step) {
    return step_writes_file(step) ? g_strdup(step->output.name.path) : namespace_describe(&step->target);
}
