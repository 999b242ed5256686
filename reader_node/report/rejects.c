// Each step's rejects by reason, with a few of each. The steps share the page's limits evenly.
#include "reader_node/report/reasons.h"
#include "reader_node/report/sections.h"
#include "reader_node/repository/step_record.h"
#include "shared/node/log.h"
#include "shared/receipt/reject.h"

constexpr int64_t PAGE_REJECTS = 1'000'000; // that are counted
constexpr guint PAGE_REASONS = 100;
constexpr guint STEP_REASONS = 10;

typedef struct {
    Page *page;
    const char *instance;
    const StepStory *step;
    Collection rejects;
    guint steps; // that share the limits
} Listing;

static int64_t skips_of(const StepStory *step) {
    return value_integer(record_field(step->record, "counts.skipped"));
}

// The items themselves stay on the server.
static bool tally(const Listing *listing, Reasons *reasons, Error *error) {
    Collection rejects = listing->rejects;
    g_autoptr(bson_t) filter = rejects_of_step(listing->instance, listing->step->name);
    BSON_APPEND_INT32(filter, "_id.part", 0);
    g_autoptr(bson_t) options =
        BCON_NEW("sort", "{", "_id", BCON_INT32(1), "}", "limit", BCON_INT64(PAGE_REJECTS / listing->steps),
                 "projection", "{", "phase", BCON_BOOL(true), "error", BCON_BOOL(true), "}");
    g_auto(Client) client = client_open(rejects.connection);
    g_autoptr(Cursor) cursor =
        client_find(&client, rejects.database, rejects.name, filter, options, READ_PRIMARY);
    for (Value reject = {}; cursor_next(cursor, &reject, error); reasons_add(reasons, reject)) {
        if (value_missing(reject)) {
            return true;
        }
    }
    return false;
}

static bool put_example(const Listing *listing, const Reason *reason, const bson_t *id, Error *error) {
    Page *page = listing->page;
    g_autoptr(bson_t) record =
        store_find_one(listing->rejects, BCON_NEW("_id", BCON_DOCUMENT(id)), nullptr, error);
    // A replay may have taken it since.
    if (!record || bson_empty(record)) {
        return record;
    }
    Value reject = value_of_bson(record);
    Value item = reject_item_start(reject);
    const char *partition = shown_field(page, reject, "partition.name");
    const char *cause = reason->varying ? shown_field(page, reject, "error") : "";
    put(page, "<p class=\"aside\">");
    if (*partition && !g_str_has_prefix(reason->first_error, partition)) {
        put(page, "Partition %s%s", partition, *cause ? ": " : "");
    }
    put(page, "%s</p><pre>%s", cause, shown_value(page, item));
    int64_t size = value_integer(value_field(reject, "size"));
    if (size > item.size) {
        put(page, " (the start of %s)", shown_count(page, size, "byte"));
    }
    put(page, "</pre>");
    return true;
}

static bool put_reason(const Listing *listing, const Reason *reason, Error *error) {
    Page *page = listing->page;
    g_autofree char *description = reason_describe(reason);
    put(page,
        "<li class=\"step held\"><b>%s</b> <span class=\"badge idle\">%s</span><p class=\"reason\">%s</p>",
        shown_count(page, reason->count, "item"), shown(page, reason->phase), shown(page, description));
    bool read = true;
    for (guint index = 0; read && index < reason->examples->len; index++) {
        read = put_example(listing, reason, reason->examples->pdata[index], error);
    }
    put(page, "</li>\n");
    return read;
}

static bool put_reasons(const Listing *listing, Reasons *reasons, Error *error) {
    Page *page = listing->page;
    reasons_rank(reasons);
    if (reasons->count < skips_of(listing->step)) {
        put(page,
            reasons->count == PAGE_REJECTS / listing->steps
                ? "<p class=\"aside\">The figures below are of the first %s.</p>"
                : "<p class=\"aside\">Of those, %s are stored. The others were deleted or replayed.</p>",
            shown_number(page, reasons->count));
    }
    guint count = MIN(reasons->reasons->len, CLAMP(PAGE_REASONS / listing->steps, 1, STEP_REASONS));
    int64_t others = reasons->count;
    bool read = true;
    put(page, "<ol class=\"flow loose\">");
    for (guint index = 0; read && index < count; index++) {
        const Reason *reason = reasons->reasons->pdata[index];
        others -= reason->count;
        read = put_reason(listing, reason, error);
    }
    put(page, "</ol>");
    if (read && others > 0) {
        put(page, "<p class=\"aside\">And %s for other reasons.</p>", shown_count(page, others, "item"));
    }
    return read;
}

// False if it has no rejects. The target's cluster may be out of reach, which is no reason to withhold the
// rest of the page.
static bool put_step(Page *page, const Execution *visit, const StepStory *step, guint steps) {
    Error error = {};
    Listing listing = {page, visit->instance, step,
                       rejects_in(step_record_target(step->record, &error), visit->settings->repository),
                       steps};
    g_auto(Reasons) reasons = reasons_new();
    bool counted = listing.rejects.connection && tally(&listing, &reasons, &error);
    int64_t count = MAX(skips_of(step), reasons.count);
    if (counted && count == 0) {
        return false;
    }
    put(page, "<h3>%s</h3><p class=\"aside\">%s skipped.</p>", shown(page, step->name),
        shown_count(page, count, "item"));
    if (!counted || !put_reasons(&listing, &reasons, &error)) {
        put(page, "<p class=\"error\">Its rejects cannot be read: %s</p>", shown(page, error.message));
        LOG_WARNING_EVENT("report.incomplete", nullptr, nullptr,
                          "cannot read the rejects of the step `%s`: %s", step->name, error.message);
    }
    return true;
}

// The counts of a step that has not ended may lag behind its rejects.
static bool may_have_rejects(const StepStory *step) {
    return skips_of(step) > 0 ||
           (has_status(step->record, STATUS_STARTED) && step_record_may_have_rejects(step->record));
}

void put_rejects(Page *page, const Dossier *dossier) {
    g_autoptr(GPtrArray) steps = g_ptr_array_new();
    for (guint index = 0; index < dossier->steps->len; index++) {
        if (may_have_rejects(dossier->steps->pdata[index])) {
            g_ptr_array_add(steps, dossier->steps->pdata[index]);
        }
    }
    put(page, "<section id=\"rejects\"><h2>Rejects</h2>");
    bool any = false;
    for (guint index = 0; index < steps->len; index++) {
        any |= put_step(page, dossier->visit, steps->pdata[index], steps->len);
    }
    if (any) {
        put(page, "<p class=\"aside\"><code>chunkline rejects %s</code> lists them all.</p>",
            shown(page, dossier->visit->instance));
    } else {
        put(page, "<p class=\"aside\">There are none.</p>");
    }
    put(page, "</section>\n");
}
