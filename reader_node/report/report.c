#include "reader_node/report/report.h"

#include "reader_node/report/sections.h"
#include "reader_node/repository/step_record.h"

static const unsigned char STYLE[] = {
#embed "style.css" suffix(, 0)
};

// The policy admits this stylesheet and nothing else, so even markup that got in could do nothing.
static void put_head(Page *page, const Dossier *dossier) {
    unsigned char digest[32];
    gsize size = sizeof digest;
    g_autoptr(GChecksum) checksum = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(checksum, STYLE, -1);
    g_checksum_get_digest(checksum, digest, &size);
    g_autofree char *hash = g_base64_encode(digest, size);
    put(page,
        "<!DOCTYPE html>\n<html lang=\"en\"><head><meta charset=\"utf-8\"/>\n"
        "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'sha256-%s'; "
        "base-uri 'none'; form-action 'none'\"/>\n"
        "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\"/>\n"
        "<title>%s: Chunkline report</title>\n<style>",
        hash, shown_field(page, value_of_bson(dossier->visit->newest), "job"));
    g_string_append(page->html, (const char *)STYLE);
    put(page, "</style></head>\n");
}

char *report_write(const Execution *visit, Error *error) {
    g_autoptr(Dossier) dossier =
        step_records_check_formats(visit, error) ? dossier_read(visit, error) : nullptr;
    if (!dossier) {
        return nullptr;
    }
    g_auto(Page) page = page_new();
    put_head(&page, dossier);
    put(&page, "<body><main>\n");
    put_summary(&page, dossier);
    put_flow(&page, dossier);
    put_throughput(&page, dossier);
    if (!put_partitions(&page, dossier, error)) {
        return nullptr;
    }
    put_executions(&page, dossier);
    put_rejects(&page, dossier);
    put(&page, "</main></body></html>\n");
    return g_string_free(g_steal_pointer(&page.html), false);
}
