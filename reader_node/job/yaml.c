// The tree is built from the parser's events, since libfyaml's own documents expand aliases without a bound.
#include "reader_node/job/yaml.h"

#include "reader_node/job/source_text.h"

#include <libfyaml.h>

constexpr size_t MAX_NESTING = 64;
constexpr size_t MAX_ALIAS_BYTES = 1 << 20;

typedef struct {
    const char *text;
    struct fy_diag *diagnostics;
    struct fy_parser *parser;
    struct fy_event *event;
    Position position; // of the last event that had one; an empty value has none
    GHashTable *anchors;
    size_t alias_bytes;
    size_t depth;
} Reader;

static bool read_node(Reader *reader, YamlNode **node, Error *error);

static bool refuse_syntax(const Reader *reader, Error *error) {
    void *iterator = nullptr;
    const struct fy_diag_error *cause = fy_diag_errors_iterate(reader->diagnostics, &iterator);
    Position position =
        cause ? (Position){reader->position.path, cause->line, cause->column} : reader->position;
    return FAIL_NEAR(error, position, "invalid YAML: %s; %s", cause ? cause->msg : "cannot go on from here",
                     source_text_advice(reader->text, position.line));
}

static bool advance(Reader *reader, Error *error) {
    fy_parser_event_free(reader->parser, reader->event);
    reader->event = fy_parser_parse(reader->parser);
    if (!reader->event) {
        return refuse_syntax(reader, error);
    }
    const struct fy_mark *mark = fy_event_start_mark(reader->event);
    if (mark) {
        reader->position.line = mark->line + 1;
        reader->position.column = mark->column + 1;
    }
    return true;
}

static bool check_nesting(const Reader *reader, size_t levels, Error *error) {
    return reader->depth + levels <= MAX_NESTING ||
           FAIL_NEAR(error, reader->position, "nested more than %zu levels deep; flatten it", MAX_NESTING);
}

static bool read_alias(Reader *reader, YamlNode **node, Error *error) {
    const char *name = fy_token_get_text0(reader->event->alias.anchor);
    YamlNode *anchored = g_hash_table_lookup(reader->anchors, name);
    if (!anchored) {
        return FAIL_NEAR(
            error, reader->position,
            "`*%s` refers to no finished value; mark one above with `&%s`, or put text in quotes", name,
            name);
    }
    *node = node_acquire(anchored);
    reader->alias_bytes += anchored->weight;
    if (reader->alias_bytes > MAX_ALIAS_BYTES) {
        return FAIL_NEAR(error, reader->position,
                         "aliases expand to more than 1 MiB; use fewer or smaller ones");
    }
    return check_nesting(reader, anchored->height, error);
}

static bool read_scalar(const Reader *reader, YamlNode *node, Error *error) {
    struct fy_token *token = reader->event->scalar.value;
    size_t length = 0;
    const char *text = fy_token_get_text(token, &length);
    if (!text || !bson_utf8_validate(text, length, true)) {
        return FAIL_NEAR(error, node->position,
                         "an escape in this text is no character; type the character itself");
    }
    g_string_append_len(node->text, text, (gssize)length);
    node->weight += length;
    node->plain = !reader->event->scalar.tag && fy_token_scalar_style(token) == FYSS_PLAIN;
    const char *advice = node->plain ? source_text_slip(node->text->str) : nullptr;
    return !advice ||
           FAIL_NEAR(error, node->position, "this would be read as text; %s, or put it in quotes", advice);
}

static bool read_list(Reader *reader, YamlNode *list, Error *error) {
    while (advance(reader, error)) {
        if (reader->event->type == FYET_SEQUENCE_END) {
            return true;
        }
        g_autoptr(YamlNode) entry = nullptr;
        if (!read_node(reader, &entry, error)) {
            return false;
        }
        node_add(list, nullptr, entry);
    }
    return false;
}

static bool check_key(const YamlNode *key, Position position, GHashTable *seen, Error *error) {
    if (key->kind != NODE_SCALAR || strlen(key->text->str) != key->text->len) {
        return FAIL_NEAR(error, position, "a key must be text without NUL; check the braces and colons here");
    }
    if (g_str_equal(key->text->str, "<<") && key->plain) {
        return FAIL_NEAR(error, position,
                         "YAML 1.2 has no merge key `<<`; use an alias for each whole value");
    }
    const YamlNode *first = g_hash_table_lookup(seen, key->text->str);
    if (first) {
        return FAIL_NEAR(error, position, "duplicate key `%.100s`; keep this one or the one on line %d",
                         key->text->str, first->position.line);
    }
    g_hash_table_insert(seen, key->text->str, (void *)key);
    return true;
}

static bool read_mapping(Reader *reader, YamlNode *mapping, Error *error) {
    bool in_braces = fy_event_get_node_style(reader->event) == FYNS_FLOW;
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    while (advance(reader, error)) {
        if (reader->event->type == FYET_MAPPING_END) {
            return true;
        }
        Position position = reader->position;
        g_autoptr(YamlNode) key = nullptr;
        g_autoptr(YamlNode) value = nullptr;
        if (!read_node(reader, &key, error) || !check_key(key, position, seen, error) ||
            !advance(reader, error) || !read_node(reader, &value, error)) {
            return false;
        }
        // `{kind:void}` and `{amount: 1,000}` are valid YAML, but do not mean what they seem to.
        if (in_braces && value->plain && value->text->len == 0) {
            return FAIL_NEAR(
                error, position,
                "the key `%.100s` has no value; put a space after a colon, and text with a comma in quotes",
                key->text->str);
        }
        node_add(mapping, key, value);
    }
    return false;
}

static bool check_tag(const Reader *reader, Error *error) {
    struct fy_token *tag = fy_event_get_tag_token(reader->event);
    return !tag ||
           (reader->event->type == FYET_SCALAR &&
            g_strcmp0(fy_token_get_text0(tag), "tag:yaml.org,2002:str") == 0) ||
           FAIL_NEAR(error, reader->position,
                     "the only tag is `!!str`; give a type in Extended JSON, and put text that starts with "
                     "`!` in quotes");
}

static bool read_container(Reader *reader, YamlNode *node, Error *error) {
    if (!check_nesting(reader, 1, error)) {
        return false;
    }
    reader->depth++;
    bool read = node->kind == NODE_LIST ? read_list(reader, node, error) : read_mapping(reader, node, error);
    reader->depth--;
    return read;
}

// The node that starts at the current event. The caller releases it, after a failure too.
static bool read_node(Reader *reader, YamlNode **node, Error *error) {
    enum fy_event_type type = reader->event->type;
    if (type == FYET_ALIAS) {
        return read_alias(reader, node, error);
    }
    struct fy_token *anchor = fy_event_get_anchor_token(reader->event);
    g_autofree char *anchor_name = anchor ? g_strdup(fy_token_get_text0(anchor)) : nullptr;
    NodeKind container = type == FYET_MAPPING_START ? NODE_MAPPING : NODE_LIST;
    *node = node_new(type == FYET_SCALAR ? NODE_SCALAR : container, reader->position);
    if (!check_tag(reader, error) ||
        !(type == FYET_SCALAR ? read_scalar(reader, *node, error) : read_container(reader, *node, error))) {
        return false;
    }
    if (anchor_name) {
        g_hash_table_insert(reader->anchors, g_steal_pointer(&anchor_name), node_acquire(*node));
    }
    return true;
}

// Moves past the marks of the stream and of documents, to a value or to the end.
static bool advance_to_root(Reader *reader, Error *error) {
    while (advance(reader, error)) {
        enum fy_event_type type = reader->event->type;
        if (type != FYET_STREAM_START && type != FYET_DOCUMENT_START && type != FYET_DOCUMENT_END) {
            return true;
        }
    }
    return false;
}

static bool read_stream(Reader *reader, YamlNode **root, Error *error) {
    Position start = reader->position;
    while (advance_to_root(reader, error)) {
        if (reader->event->type == FYET_STREAM_END) {
            return *root || FAIL_NEAR(error, start, "the file is empty; give it `job` and `steps`");
        }
        g_autoptr(YamlNode) document = nullptr;
        if (!read_node(reader, &document, error)) {
            return false;
        }
        if (node_is_null(document)) {
            continue;
        }
        if (*root) {
            return FAIL_NEAR(error, document->position,
                             "a second document starts here; keep one job in a file");
        }
        *root = g_steal_pointer(&document);
    }
    return false;
}

static void release_anchored(void *node) {
    node_release(node);
}

YamlNode *yaml_read(const char *path, Error *error) {
    g_autofree char *text = source_text_read(path, "job file", error);
    if (!text) {
        return nullptr;
    }
    struct fy_diag *diagnostics =
        fy_diag_create(&(struct fy_diag_cfg){.level = FYET_ERROR, .module_mask = ~0U});
    fy_diag_set_collect_errors(diagnostics, true);
    g_autoptr(GHashTable) anchors = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, release_anchored);
    Reader reader = {.text = text,
                     .diagnostics = diagnostics,
                     .parser = fy_parser_create(
                         &(struct fy_parse_cfg){.flags = FYPCF_QUIET | FYPCF_DEFAULT_VERSION_1_2 |
                                                         FYPCF_JSON_NONE | FYPCF_SLOPPY_FLOW_INDENTATION,
                                                .diag = diagnostics}),
                     .position = {path, 1, 1},
                     .anchors = anchors};
    fy_parser_set_string(reader.parser, text, strlen(text));
    g_autoptr(YamlNode) root = nullptr;
    bool read = read_stream(&reader, &root, error);
    fy_parser_event_free(reader.parser, reader.event);
    fy_parser_destroy(reader.parser);
    fy_diag_destroy(diagnostics);
    return read ? g_steal_pointer(&root) : nullptr;
}
