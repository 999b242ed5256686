#include "shared/work/unit.h"

#include "shared/node/log.h"
#include "shared/source/scan.h"
#include "shared/work/pass.h"
#include "shared/work/surround.h"

static void unit_release(Unit *unit) {
    shares_release(&unit->shares);
    bson_destroy(unit->collected);
    bson_destroy(unit->rejects);
    bson_destroy(unit->reached);
    g_bytes_unref(unit->piece);
    g_clear_pointer(&unit->hooks, hooks_destroy);
    g_clear_pointer(&unit->screen, screen_destroy);
    g_clear_pointer(&unit->pipeline, pipeline_destroy);
    g_clear_pointer(&unit->step, step_definition_destroy);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Unit, unit_release)

// Another cluster would answer a look-up too, with other documents or none. A receipt vouches only for the
// target's connection.
static bool check_origin(Unit *unit, Client *client, Error *error) {
    Place origin = unit->assignment.origin;
    if (unit->knows_origin || value_missing(origin.uuid) ||
        (client->connection == unit->target && unit->assignment.path != PATH_RETURN)) {
        return true;
    }
    g_autoptr(bson_t) find = BCON_NEW("find", BCON_UTF8(origin.collection), "limit", BCON_INT32(1),
                                      "projection", "{", "_id", BCON_INT32(1), "}");
    value_append_to(find, "collectionUUID", origin.uuid);
    g_autoptr(bson_t) reply = client_read(client, origin.database, find, error);
    unit->knows_origin = reply;
    return reply || FAIL_WITHIN(error, "cannot find %s.%s at %s", origin.database, origin.collection,
                                client->connection->label);
}

static bool search(Unit *unit, const char *collection, Value filter, Found found, void *context,
                   Error *error) {
    const Namespace *source = step_home(unit->step);
    Connection *connection = connection_named(source->connection, error);
    if (!connection) {
        return false;
    }
    g_auto(Client) client = client_open(connection);
    return check_origin(unit, &client, error) &&
           surround_search(&client, unit->step, collection, filter, found, context, error);
}

// An item that waits for the database is not stuck, so its pulse is even meanwhile.
static bool find_beside_source(void *self, const char *collection, Value filter, Found found, void *context,
                               Error *error) {
    Unit *unit = self;
    uint64_t in_item = unit->watch->pulse % 2;
    unit->watch->pulse += in_item;
    bool searched = search(unit, collection, filter, found, context, error);
    unit->watch->pulse += in_item;
    return searched;
}

static void surround(Unit *unit, const char *cache_scope) {
    step_definition_fix_clock(unit->step, unit->assignment.now);
    surround_pipeline(unit->pipeline, unit->step, &unit->assignment,
                      (Database){.find = find_beside_source, .self = unit, .cache_scope = cache_scope});
}

// Each part of a peer's message may be sound while they do not fit together.
static bool check_parts_agree(const Unit *unit, Error *error) {
    const Assignment *assignment = &unit->assignment;
    bool is_slab = step_reads_files(unit->step) && value_missing(assignment->replayed);
    bool names_file = assignment->partition_name && value_text(value_field(assignment->context, "file"));
    bool has_items = unit->work->items ? !is_slab || names_file
                                       : assignment->source.database && assignment->source.collection;
    bool needs_groups = assignment->duty != DUTY_WRITE && assignment->duty != DUTY_PUBLISH;
    bool can_return = step_writes_file(unit->step) && duty_gives_results(assignment->duty);
    return (has_items && (!needs_groups || pipeline_grouping(unit->pipeline)) &&
            (assignment->path != PATH_RETURN || can_return)) ||
           FAIL(error, ERROR_PERMANENT, "the unit's assignment does not fit its step");
}

static bool complete(Unit *unit, Error *error) {
    bool decoded = assignment_decode(unit->work->body, &unit->assignment, error);
    unit->step = decoded ? step_definition_new(unit->assignment.step, error) : nullptr;
    unit->pipeline = unit->step ? pipeline_new(unit->step->process, error) : nullptr;
    unit->target = unit->pipeline ? connection_named(unit->step->target.connection, error) : nullptr;
    if (!unit->target || !check_parts_agree(unit, error)) {
        return FAIL_WITHIN(error, "the worker on %s", g_get_host_name());
    }
    g_autofree char *cache_scope =
        g_strdup_printf("%s/%" PRId64, unit->assignment.plan, ticket_execution(unit->assignment.ticket));
    surround(unit, cache_scope);
    unit->duty = duty_methods(unit->assignment.duty);
    // The other duties move no item of the user's.
    unit->hooks = unit->duty->may_skip ? hooks_new(unit->step->listeners, unit->pipeline, error) : nullptr;
    if (unit->duty->may_skip && !unit->hooks) {
        return false;
    }
    unit->shares = shares_new(unit->assignment.bundle, scan_order_field(unit->step));
    unit->retry = retry_with_limit(unit->step->retry_limit);
    unit_spend(unit, TIME_PROCESSING);
    // A session that was handed back serves other units by now, and must not be killed.
    bool contested = unit->work->header.attempt > 1 && !unit->assignment.handed_back;
    while (!pass_run(unit, contested, error)) {
        Error cause = *error;
        if (!retry_after(&unit->retry, unit->target, error) ||
            (unit->hooks && !hooks_on_retry(unit->hooks, cause.message, unit->retry.tries, error))) {
            return false;
        }
        contested = true;
    }
    return true;
}

static void log_collected(LogScope scope, const char *partition, Counts counts) {
    scope.partition = partition;
    log_event(log_level_of_detail(), "reducer.collect", &scope, counts_to_bson(&counts),
              "reporting on partition %s", partition);
}

// The reducer's collector: it tells the reader's analyzer what a range of a partition came to.
static void collect(const Unit *unit, Value shares, const LogScope *scope) {
    const Assignment *assignment = &unit->assignment;
    for (Field member = {}, share = {};
         value_next_field(assignment->bundle, &member) && value_next_field(shares, &share);) {
        const char *name = value_text(value_field(member.value, "name"));
        if (name) {
            log_collected(*scope, name, counts_from(share.value));
        }
    }
    if (value_missing(shares) && assignment->partition_name && !unit->reached &&
        value_identical(assignment->range.to, assignment->range_end)) {
        log_collected(*scope, assignment->partition_name, unit->committed);
    }
}

Message unit_run(const Message *work, UnitWatch *watch) {
    g_auto(Unit) unit = {.work = work, .watch = watch, .timed_until = g_get_monotonic_time()};
    Error error = {};
    bool done = complete(&unit, &error);
    const Assignment *assignment = &unit.assignment;
    LogScope scope = {assignment->job, assignment->instance, unit.step ? unit.step->name : nullptr,
                      assignment->partition_name, ticket_unit(assignment->ticket)};
    if (unit.given_back) {
        return (Message){.header = header_about(&work->header, MESSAGE_RETURNED)};
    }
    g_autoptr(bson_t) shares = shares_list(&unit.shares, &unit.committed);
    Report report = {.counts = unit.committed,
                     .shares = report_list(shares),
                     .collected = report_list(unit.collected),
                     .reached = unit.reached ? value_of_bson(unit.reached) : (Value){},
                     .rejects = report_list(unit.rejects)};
    if (done) {
        LOG_DEBUG_EVENT("chunk.committed", &scope, counts_to_bson(&unit.committed),
                        "committed %" PRId64 " items", unit.committed.read);
        collect(&unit, report.shares, &scope);
    } else {
        // A worker that wakes late finds that the staging collection has been published.
        bool dropped =
            error.kind == ERROR_SUPERSEDED ||
            (assignment->path == PATH_BY_KEY && error.server_code == SERVER_COLLECTION_UUID_MISMATCH);
        log_event(dropped ? LOG_LEVEL_WARN : LOG_LEVEL_ERROR, dropped ? "chunk.dropped" : "chunk.failed",
                  &scope, nullptr, "%s", error.message);
        report = (Report){.error = error.message, .counts.rollbacks = unit.rollbacks};
    }
    return (Message){.header = header_about(&work->header, MESSAGE_RESULT),
                     .body = report_encode(&report),
                     .items = g_steal_pointer(&unit.piece)};
}
