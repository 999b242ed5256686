#include "shared/step/assignment.h"

#include "shared/value/well_formed.h"

static GBytes *into_bytes(bson_t *document) {
    uint32_t size = 0;
    uint8_t *data = bson_destroy_with_steal(document, true, &size);
    return g_bytes_new_with_free_func(data, size, bson_free, data);
}

static void append_place(bson_t *document, const char *name, Place place) {
    if (!place.collection) {
        return;
    }
    g_autoptr(bson_t) fields =
        BCON_NEW("database", BCON_UTF8(place.database), "collection", BCON_UTF8(place.collection));
    value_append_to(fields, "uuid", place.uuid);
    BSON_APPEND_DOCUMENT(document, name, fields);
}

static Place place_from(Value fields) {
    return (Place){value_text(value_field(fields, "database")), value_text(value_field(fields, "collection")),
                   value_field(fields, "uuid")};
}

GBytes *assignment_encode(const Assignment *assignment) {
    bson_t *document =
        BCON_NEW("job", BCON_UTF8(assignment->job), "instance", BCON_UTF8(assignment->instance));
    value_append_to(document, "step", assignment->step);
    value_append_to(document, "params", assignment->params);
    value_append_to(document, "job_context", assignment->job_context);
    value_append_to(document, "step_context", assignment->step_context);
    value_append_to(document, "resume", assignment->resume);
    BSON_APPEND_DATE_TIME(document, "now", assignment->now);
    value_append_to(document, "replayed", assignment->replayed);
    BSON_APPEND_UTF8(document, "repository", assignment->repository);
    BSON_APPEND_INT32(document, "duty", assignment->duty);
    append_place(document, "source", assignment->source);
    value_append_to(document, "index", assignment->index);
    value_append_to(document, "projection", assignment->projection);
    BSON_APPEND_INT64(document, "level", assignment->level);
    append_place(document, "destination", assignment->destination);
    value_append_to(document, "shard_key", assignment->shard_key);
    append_place(document, "origin", assignment->origin);
    BSON_APPEND_INT32(document, "path", assignment->path);
    BSON_APPEND_INT64(document, "commit_bytes", (int64_t)assignment->commit_bytes);
    BSON_APPEND_INT64(document, "batch_bytes", (int64_t)assignment->batch_bytes);
    BSON_APPEND_UTF8(document, "id_seed", assignment->id_seed);
    BSON_APPEND_UTF8(document, "plan", assignment->plan);
    BSON_APPEND_INT64(document, "ticket", assignment->ticket);
    BSON_APPEND_INT64(document, "partition", assignment->partition);
    if (assignment->partition_name) {
        BSON_APPEND_UTF8(document, "partition_name", assignment->partition_name);
    }
    value_append_to(document, "context", assignment->context);
    value_append_to(document, "bundle", assignment->bundle);
    range_append_to(document, assignment->range);
    value_append_to(document, "range_end", assignment->range_end);
    BSON_APPEND_INT64(document, "losses", assignment->losses);
    BSON_APPEND_INT64(document, "allowance", assignment->allowance);
    BSON_APPEND_BOOL(document, "handed_back", assignment->handed_back);
    return into_bytes(document);
}

bool assignment_decode(GBytes *body, Assignment *assignment, Error *error) {
    Value document = document_in(body);
    int64_t allowance = value_integer(value_field(document, "allowance"));
    size_t commit_bytes = (size_t)value_integer(value_field(document, "commit_bytes"));
    size_t batch_bytes = (size_t)value_integer(value_field(document, "batch_bytes"));
    *assignment = (Assignment){.job = value_text(value_field(document, "job")),
                               .instance = value_text(value_field(document, "instance")),
                               .step = value_field(document, "step"),
                               .params = value_field(document, "params"),
                               .job_context = value_field(document, "job_context"),
                               .step_context = value_field(document, "step_context"),
                               .resume = value_field(document, "resume"),
                               .now = value_integer(value_field(document, "now")),
                               .replayed = value_field(document, "replayed"),
                               .repository = value_text(value_field(document, "repository")),
                               .duty = (Duty)value_integer(value_field(document, "duty")),
                               .source = place_from(value_field(document, "source")),
                               .index = value_field(document, "index"),
                               .projection = value_field(document, "projection"),
                               .level = value_integer(value_field(document, "level")),
                               .destination = place_from(value_field(document, "destination")),
                               .shard_key = value_field(document, "shard_key"),
                               .origin = place_from(value_field(document, "origin")),
                               .path = (WritePath)value_integer(value_field(document, "path")),
                               .commit_bytes = CLAMP(commit_bytes, LEAST_COMMIT_BYTES, LARGEST_COMMIT_BYTES),
                               .batch_bytes = MIN(batch_bytes, LARGEST_COMMIT_BYTES),
                               .id_seed = value_text(value_field(document, "id_seed")),
                               .plan = value_text(value_field(document, "plan")),
                               .ticket = value_integer(value_field(document, "ticket")),
                               .partition = value_integer(value_field(document, "partition")),
                               .partition_name = value_text(value_field(document, "partition_name")),
                               .context = value_field(document, "context"),
                               .bundle = value_field(document, "bundle"),
                               .range = range_from(document),
                               .range_end = value_field(document, "range_end"),
                               .losses = value_integer(value_field(document, "losses")),
                               .allowance = CLAMP(allowance, 0, INT32_MAX),
                               .handed_back = value_integer(value_field(document, "handed_back"))};
    // A file's partition has its layout in place of a source.
    bool has_source = (assignment->source.database && assignment->source.collection) ||
                      !value_missing(value_field(assignment->context, "file"));
    bool has_destination = (assignment->destination.database && assignment->destination.collection) ||
                           assignment->path == PATH_RETURN;
    bool complete = assignment->repository && assignment->duty < DUTY_COUNT &&
                    assignment->path <= PATH_RETURN && has_source && has_destination && assignment->id_seed &&
                    assignment->plan && assignment->step.type == BSON_TYPE_DOCUMENT &&
                    assignment->range.from.type == BSON_TYPE_DOCUMENT &&
                    assignment->range.to.type == BSON_TYPE_DOCUMENT;
    return complete || FAIL(error, ERROR_PERMANENT, "the unit's assignment is incomplete");
}

GBytes *report_encode(const Report *report) {
    bson_t *document = BCON_NEW("done", BCON_BOOL(!report->error));
    if (report->error) {
        g_autofree char *text = g_utf8_make_valid(report->error, -1);
        BSON_APPEND_UTF8(document, "error", text);
    }
    counts_append_to(document, &report->counts);
    value_append_to(document, "collected", report->collected);
    value_append_to(document, "shares", report->shares);
    value_append_to(document, "reached", report->reached);
    value_append_to(document, "rejects", report->rejects);
    return into_bytes(document);
}

Report report_decode(GBytes *body) {
    Value document = document_in(body);
    const char *error = value_text(value_field(document, "error"));
    if (!error && !value_integer(value_field(document, "done"))) {
        error = "a worker's report is unreadable";
    }
    return (Report){.error = error,
                    .counts = counts_from(value_field(document, "counts")),
                    .collected = value_field(document, "collected"),
                    .shares = value_field(document, "shares"),
                    .reached = value_field(document, "reached"),
                    .rejects = value_field(document, "rejects")};
}

bson_t *report_resume(const Report *report) {
    bson_t *resume = bson_new();
    value_append_to(resume, "reached", report->reached);
    counts_append_to(resume, &report->counts);
    return resume;
}
