#include "reader_node/step/analyzer.h"

#include "shared/base/clock.h"

static LogScope scope_of(const Analyzer *analyzer, const Partition *partition) {
    LogScope scope = *analyzer->scope;
    scope.partition = partition->name;
    return scope;
}

void analyzer_note_started(Analyzer *analyzer, const Partition *partition) {
    if (partition->name) {
        plan_note_start(analyzer->plan, partition->number, wall_clock_ms());
    }
    if (partition->name && partition->number > analyzer->last_started) {
        analyzer->last_started = partition->number;
        LogScope scope = scope_of(analyzer, partition);
        log_event(log_level_of_detail(), "partition.started", &scope,
                  BCON_NEW("context", BCON_DOCUMENT(partition->context)), "partition %s has started",
                  partition->name);
    }
}

void analyzer_note_finished(const Analyzer *analyzer, const Partition *partition) {
    if (!partition->name) {
        return;
    }
    plan_note_end(analyzer->plan, partition->number, wall_clock_ms());
    LogScope scope = scope_of(analyzer, partition);
    g_autofree char *summary = counts_describe(&partition->counts);
    log_event(log_level_of_detail(), "partition.finished", &scope, counts_to_bson(&partition->counts),
              "partition %s has finished: %s", partition->name, summary);
    size_t all = analyzer->plan->partitions->len;
    size_t done = all - analyzer->plan->unfinished;
    log_event(log_level_of_detail(), "reducer.analyze", &scope,
              BCON_NEW("partitions", BCON_INT64((int64_t)all), "partitions_done", BCON_INT64((int64_t)done)),
              "%zu of %zu partitions are done", done, all);
}

static const char *parent_of(const Plan *plan, guint number) {
    const Partition *partition = plan->partitions->pdata[number];
    const char *parent = value_text(value_field(value_of_bson(partition->context), "parent"));
    return parent ? parent : partition->name;
}

// The outer level's oldest unfinished part, and how many of its partitions are done.
static void describe_levels(const Analyzer *analyzer, bson_t *fields, GString *text) {
    const Plan *plan = analyzer->plan;
    int64_t parents = 0;
    int64_t current = 0;
    int64_t children = 0;
    int64_t children_done = 0;
    const char *name = nullptr;
    for (guint first = 0, end = 0; first < plan->partitions->len; first = end) {
        int64_t done = 0;
        for (; end < plan->partitions->len && strcmp(parent_of(plan, end), parent_of(plan, first)) == 0;
             end++) {
            done += ((const Partition *)plan->partitions->pdata[end])->remaining->len == 0;
        }
        parents++;
        if (!name && done < end - first) {
            name = parent_of(plan, first);
            current = parents;
            children = end - first;
            children_done = done;
        }
    }
    if (name) {
        BCON_APPEND(fields, "parent", BCON_UTF8(name), "parents", BCON_INT64(parents), "parents_done",
                    BCON_INT64(current - 1));
        BCON_APPEND(fields, "children", BCON_INT64(children), "children_done", BCON_INT64(children_done));
        g_string_append_printf(text, ", %s %" PRId64 "/%" PRId64 " (%s), %" PRId64 "/%" PRId64 " %ss",
                               analyzer->outer_unit, current, parents, name, children_done, children,
                               analyzer->unit);
    }
}

void analyzer_describe(const Analyzer *analyzer, bson_t *fields, GString *text) {
    const Plan *plan = analyzer->plan;
    int64_t all = plan->partitions->len;
    int64_t done = all - (int64_t)plan->unfinished;
    if (all == 0 || !((const Partition *)plan->partitions->pdata[0])->name) {
        return;
    }
    BCON_APPEND(fields, "partitions", BCON_INT64(all), "partitions_done", BCON_INT64(done));
    if (analyzer->outer_unit) {
        describe_levels(analyzer, fields, text);
    } else {
        g_string_append_printf(text, ", %" PRId64 "/%" PRId64 " partitions", done, all);
    }
}
