#include "tests/support/report_page.h"

#include "tests/support/copying.h"

static const char *const *const INLINE = WORDS("b", "code", "time", "q");
static const char *const *const BLOCKS = WORDS(
    "html", "head", "meta", "title", "style", "body", "main", "header", "section", "h1", "h2", "h3", "p",
    "div", "span", "small", "pre", "ol", "ul", "li", "dl", "dt", "dd", "svg", "rect", "line", "path", "text");
static const char *const *const LABELS =
    WORDS("lang", "charset", "http-equiv", "name", "content", "id", "class", "role", "aria-label", "viewBox",
          "preserveAspectRatio", "d");
static const char *const *const LENGTHS = WORDS("x", "y", "x1", "x2", "y1", "y2", "width", "height");

typedef struct {
    GString *text;
    GString *style;
} Reading;

static void add_space(GString *text) {
    if (!g_str_has_suffix(text->str + (text->len > 0 ? text->len - 1 : 0), " ")) {
        g_string_append_c(text, ' ');
    }
}

static void on_end(GMarkupParseContext *, const char *name, void *reading, GError **) {
    if (!g_strv_contains(INLINE, name)) {
        assert_true(g_strv_contains(BLOCKS, name));
        add_space(((Reading *)reading)->text);
    }
}

static void on_start(GMarkupParseContext *context, const char *name, const char **attributes,
                     const char **values, void *reading, GError **error) {
    on_end(context, name, reading, error);
    for (; *attributes; attributes++, values++) {
        if (!g_strv_contains(LABELS, *attributes)) {
            double length = g_ascii_strtod(*values, nullptr);
            assert_true(g_strv_contains(LENGTHS, *attributes) && length >= 0 && length <= 100);
        }
    }
}

static void on_text(GMarkupParseContext *context, const char *text, gsize length, void *data, GError **) {
    Reading *reading = data;
    if (g_str_equal(g_markup_parse_context_get_element(context), "style")) {
        g_string_append_len(reading->style, text, (gssize)length);
        return;
    }
    for (gsize index = 0; index < length; index++) {
        if (g_ascii_isspace(text[index])) {
            add_space(reading->text);
        } else {
            g_string_append_c(reading->text, text[index]);
        }
    }
}

static void assert_policy_admits(Fixture *fixture, const char *html, const GString *style) {
    unsigned char digest[32];
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, (const unsigned char *)style->str, (gssize)style->len);
    g_checksum_get_digest(checksum, digest, &(gsize){sizeof digest});
    g_autofree char *hash = g_base64_encode(digest, sizeof digest);
    assert_contains(html,
                    fixture_text(fixture, "content=\"default-src 'none'; style-src 'sha256-%s';", hash));
}

ReportPage report_page(Fixture *fixture, const char *instance) {
    const char *html = process_output(exited(start_chunkline(fixture, "report", instance), 0));
    assert_true(g_utf8_validate(html, -1, nullptr));
    g_autoptr(GString) text = g_string_new(nullptr);
    g_autoptr(GString) style = g_string_new(nullptr);
    Reading reading = {text, style};
    GMarkupParser parser = {.start_element = on_start, .end_element = on_end, .text = on_text};
    g_autoptr(GMarkupParseContext) context = g_markup_parse_context_new(&parser, 0, &reading, nullptr);
    g_autoptr(GError) error = nullptr;
    if (!g_markup_parse_context_parse(context, html, -1, &error) ||
        !g_markup_parse_context_end_parse(context, &error)) {
        fail_msg("the page is not well formed: %s", error->message);
    }
    assert_policy_admits(fixture, html, style);
    return (ReportPage){html, fixture_text(fixture, "%s", text->str)};
}
