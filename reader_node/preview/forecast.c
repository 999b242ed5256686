#include "reader_node/preview/forecast.h"

#include "reader_node/command/terminal.h"
#include "reader_node/partition/partitioner.h"
#include "reader_node/preview/file_head.h"
#include "reader_node/preview/legible.h"
#include "reader_node/step/query_plan.h"
#include "reader_node/step/sizing.h"
#include "shared/source/estimate.h"
#include "shared/source/scan.h"

constexpr guint PARTITIONS_AT_EACH_END = 3;

static void print_size(const char *qualifier, double items, double bytes, const char *remark) {
    g_autofree char *size = g_format_size((guint64)bytes);
    // GLib keeps the number and its unit together with a no-break space.
    g_autofree char *plain = g_utf8_normalize(size, -1, G_NORMALIZE_NFKC);
    print_row("items", "%s%.0f, %s%s", qualifier, items, plain, remark);
}

static bool print_collection_size(const Survey *survey, Error *error) {
    g_autoptr(bson_t) filter = survey_whole_filter(survey);
    const char *unheeded = job_step_varies(survey->job, survey->index, "read.filter")
                               ? "; the filter differs between partitions"
                               : nullptr;
    Estimate found;
    if (!estimate_size(survey->source.collection, value_of_bson(filter), &found, error)) {
        g_autoptr(bson_t) bounds = survey_bounds(survey);
        unheeded = "; the filter cannot be tried on a sample";
        if (error->kind != ERROR_PERMANENT ||
            !estimate_size(survey->source.collection, value_of_bson(bounds), &found, error)) {
            return false;
        }
    }
    double scale = found.sampled > 0 ? (double)found.total / (double)found.sampled : 0;
    if (found.matched == 0 && found.sampled < found.total) {
        print_row("items",
                  "few or none: no match among %" PRId64 " of %" PRId64 " documents, drawn at random",
                  found.sampled, found.total);
    } else {
        print_size(unheeded ? "up to " : "about ", scale * (double)found.matched,
                   scale * (double)found.matched_bytes, unheeded ? unheeded : "");
    }
    return true;
}

// The largest file's first records stand for all.
static bool print_files_size(const Survey *survey, const Plan *plan, Error *error) {
    int64_t bytes = 0;
    int64_t largest_bytes = -1;
    Value largest = {};
    for (guint number = 0; number < plan->partitions->len; number++) {
        Value context = value_of_bson(((const Partition *)plan->partitions->pdata[number])->context);
        int64_t size = value_integer(value_field(context, "size"));
        bytes += size;
        largest = size > largest_bytes ? context : largest;
        largest_bytes = MAX(size, largest_bytes);
    }
    g_auto(Tray) head = {};
    double share = 0;
    if (!file_head_read(survey, largest, 0, "", &head, &share, error)) {
        return false;
    }
    double seen = share * (double)largest_bytes;
    print_size("about ", seen > 0 ? head.items->len * (double)bytes / seen : 0, (double)bytes, " on disk");
    return true;
}

// `purpose` is "" or starts with a space.
static void print_plan(const QueryPlan *plan, const char *purpose) {
    g_autofree char *names = g_strjoinv(", ", (char **)plan->indexes->pdata);
    if (plan->undecided) {
        print_row("index", "unknown%s: the server is slow to choose among several", purpose);
    } else if (plan->scans) {
        print_row("index", "none%s: the server reads every document", purpose);
    } else if (plan->indexes->len == 0) {
        print_row("index", "none%s, as nothing can match yet", purpose);
    } else {
        print_row("index", "%s%s%s%s", names, purpose,
                  plan->tests ? "; the filter is tested on each entry that it walks" : "",
                  plan->sorts ? "; the server sorts the matches by _id" : "");
    }
}

// Where the filter varies, the first partition's stands for all.
static bool print_source_index(const Survey *survey, const Plan *plan, Error *error) {
    const char *index = value_text(value_field(survey->field_index, "name"));
    if (plan->partitions->len == 0 && survey->varies) {
        print_row("index", "%s", index ? index : "the server chooses one for each partition's filter");
        return true;
    }
    if (sizing_sorts_matches(survey)) {
        print_row("index", "none: the server reads every document, and sorts the few matches by _id");
        return true;
    }
    const Partition *first = survey->varies ? plan->partitions->pdata[0] : nullptr;
    g_autoptr(StepDefinition) step = job_bind_partition(
        survey->job, survey->index, first ? value_of_bson(first->context) : (Value){}, error);
    const char *field = scan_order_field(survey->step);
    g_autoptr(QueryPlan) scan =
        step ? query_plan_ask(survey->source.collection, step->filter, field ? field : "_id", index, error)
             : nullptr;
    if (scan) {
        print_plan(scan, "");
    }
    return scan;
}

static bool print_other_index(Collection collection, Value filter, const char *what, Error *error) {
    g_autoptr(QueryPlan) plan = query_plan_ask(collection, filter, nullptr, nullptr, error);
    g_autofree char *purpose =
        g_strdup_printf(" for %s in %s.%s", what, collection.database, collection.name);
    if (plan) {
        print_plan(plan, purpose);
    }
    return plan;
}

static bool print_other_indexes(const Survey *survey, Error *error) {
    const StepDefinition *step = survey->step;
    FOR_EACH_FIELD (stage, step->process) {
        const char *from = value_text(value_at_path(stage.value, "$lookup.from"));
        const char *field = value_text(value_at_path(stage.value, "$lookup.foreignField"));
        g_autoptr(bson_t) any_key = from ? BCON_NEW(field, BCON_INT32(0)) : nullptr;
        Collection foreign = {survey->source.collection.connection, step_home(step)->database, from};
        if (from && !print_other_index(foreign, value_of_bson(any_key), "$lookup", error)) {
            return false;
        }
    }
    return value_missing(step->scope) ||
           print_other_index(survey->target.collection, step->scope, "the scope", error);
}

static void print_partition(const Partition *partition) {
    Value context = value_of_bson(partition->context);
    g_autoptr(GString) line = g_string_new(partition->name);
    for (const char *const *bound = (const char *const[]){"from", "to", nullptr}; *bound; bound++) {
        Value value = value_field(context, *bound);
        if (!value_missing(value) && value.type != BSON_TYPE_NULL) {
            g_autofree char *text = legible_briefly(value);
            g_string_append_printf(line, "  %s %s", *bound, text);
        }
    }
    print_row("", "%s", line->str);
}

static void print_partitions(const Survey *survey, const Plan *plan, bool every_partition) {
    guint count = plan->partitions->len;
    Partition *const *all = (Partition *const *)plan->partitions->pdata;
    print_row(step_reads_files(survey->step) ? "files" : "partitions", "%u%s%s%s%s", count, count ? ", " : "",
              count ? all[0]->name : "", count > 1 ? " to " : "", count > 1 ? all[count - 1]->name : "");
    bool abridged = !every_partition && count > (2 * PARTITIONS_AT_EACH_END) + 1;
    for (guint number = 0; number < count; number++) {
        if (!abridged || number < PARTITIONS_AT_EACH_END || number >= count - PARTITIONS_AT_EACH_END) {
            print_partition(all[number]);
        } else if (number == PARTITIONS_AT_EACH_END) {
            print_row("", "(%u more; --partitions lists them)", count - (2 * PARTITIONS_AT_EACH_END));
        }
    }
    if (survey->step->partition.by == SPLIT_KEY) {
        print_row("", "(from a sample; a run draws its own, for up to %" PRId64 ")",
                  survey->step->partition.count);
    }
}

static void print_write_path(const Survey *survey) {
    static const char *const PATHS[] = {[PATH_TRANSACTION] = "one transaction a chunk",
                                        [PATH_BY_KEY] = "plain inserts",
                                        [PATH_RETURN] = "pieces of a temporary file, encoded"};
    print_row("write path", "%s%s%s, %s", survey->groups ? "partial groups are stored and merged; then " : "",
              PATHS[survey->path], survey->step->mode == WRITE_REBUILD ? " into a staging collection" : "",
              survey->ordered ? "one at a time, because two items may have the same key" : "side by side");
}

bool forecast_print(const Survey *survey, bool every_partition, Error *error) {
    const StepDefinition *step = survey->step;
    bool is_custom = step->partition.by == SPLIT_CUSTOM;
    g_autoptr(Plan) plan = plan_new("");
    if (!is_custom && !partitioner_sketch(survey, plan, error)) {
        return false;
    }
    bool sized = step_reads_files(step)
                     ? print_files_size(survey, plan, error)
                     : print_collection_size(survey, error) && print_source_index(survey, plan, error);
    if (!sized || !print_other_indexes(survey, error)) {
        return false;
    }
    if (is_custom) {
        print_row("partitions", "listed by a script, which only a run calls");
    } else if (step->partition.field || step_reads_files(step)) {
        print_partitions(survey, plan, every_partition);
    }
    print_write_path(survey);
    return true;
}
