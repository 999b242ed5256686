#include "reader_node/command/command.h"
#include "reader_node/repository/history.h"
#include "shared/step/counts.h"

static const char *text_of(Value document, const char *name) {
    const char *text = value_text(value_field(document, name));
    return text ? text : "";
}

static char *time_of(Value document, const char *name) {
    g_autoptr(GDateTime) time =
        g_date_time_new_from_unix_local(value_integer(value_field(document, name)) / 1000);
    return time ? g_date_time_format(time, "%F %T") : g_strdup("");
}

static char *parameters_of(Value instance) {
    Value parameters = value_field(instance, "parameters");
    return value_empty(parameters) ? g_strdup("") : value_json(parameters);
}

static void print_list(Value instances) {
    if (value_empty(instances)) {
        puts("No job has run yet.");
        return;
    }
    printf("%-20s %-20s %-11s %-19s %12s %12s  %s\n", "INSTANCE", "JOB", "STATUS", "CREATED", "READ",
           "WRITTEN", "PARAMETERS");
    FOR_EACH_FIELD (entry, instances) {
        Counts sum = {};
        FOR_EACH_FIELD (step, value_field(entry.value, "steps")) {
            Counts counts = counts_from(value_field(step.value, "counts"));
            counts_add(&sum, &counts);
        }
        g_autofree char *created = time_of(entry.value, "created_at");
        g_autofree char *parameters = parameters_of(entry.value);
        printf("%-20s %-20s %-11s %-19s %12" PRId64 " %12" PRId64 "  %s\n", text_of(entry.value, "instance"),
               text_of(entry.value, "job"), text_of(entry.value, "status"), created, sum.read, sum.written,
               parameters);
    }
}

static void print_bound(const char *name, Value context) {
    Value bound = value_field(context, name);
    if (bound.type != BSON_TYPE_NULL) {
        g_autofree char *text = value_excerpt(bound);
        printf("  %s %s", name, text);
    }
}

static void print_partition(Value partition) {
    Value remaining = value_field(partition, "remaining");
    Value next = value_at_path(value_field(remaining, "0"), "from");
    if (*text_of(partition, "name")) {
        Counts counts = counts_from(value_field(partition, "counts"));
        g_autofree char *summary = counts_describe(&counts);
        printf("    %s  %s  %s", text_of(partition, "name"),
               value_empty(remaining) ? "COMPLETED" : "UNFINISHED", summary);
        print_bound("from", value_field(partition, "context"));
        print_bound("to", value_field(partition, "context"));
        putchar('\n');
    } else if (!value_empty(next)) {
        g_autofree char *position = value_excerpt(next);
        printf("    goes on from %s\n", position);
    }
}

static void print_step(Value step) {
    Counts counts = counts_from(value_field(step, "counts"));
    g_autofree char *summary = counts_describe(&counts);
    const char *status = text_of(step, *text_of(step, "exit_status") ? "exit_status" : "status");
    printf("  %s  %s  %s\n", text_of(step, "step"), status, summary);
    FOR_EACH_FIELD (partition, value_field(step, "partitions")) {
        print_partition(partition.value);
    }
}

static void print_instance(Value instance) {
    g_autofree char *parameters = parameters_of(instance);
    printf("%s  %s  %s  %s\n\nSteps:\n", text_of(instance, "instance"), text_of(instance, "job"),
           text_of(instance, "status"), parameters);
    FOR_EACH_FIELD (step, value_field(instance, "steps")) {
        print_step(step.value);
    }
    puts("\nExecutions:");
    FOR_EACH_FIELD (execution, value_field(instance, "executions")) {
        g_autofree char *started = time_of(execution.value, "started_at");
        printf("  %" PRId64 "  %s  %s  by %s\n", value_integer(value_field(execution.value, "number")),
               started, text_of(execution.value, "status"), text_of(execution.value, "reader"));
        if (*text_of(execution.value, "error")) {
            // As JSON, because it may quote users' data.
            g_autofree char *cause = value_json(value_field(execution.value, "error"));
            printf("     %s\n", cause);
        }
    }
}

ExitCode command_status(const Invocation *invocation) {
    Error error = {};
    Repository repository;
    if (!repository_open(&repository, &invocation->settings, &error)) {
        return startup_failed(&error);
    }
    const char *name = invocation->operands[0];
    g_autoptr(bson_t) history =
        name ? history_of(&repository, name, &error) : history_list(&repository, &error);
    if (!history) {
        return startup_failed(&error);
    }
    Value view = value_of_bson(history);
    view.type = name ? BSON_TYPE_DOCUMENT : BSON_TYPE_ARRAY;
    if (invocation_has(invocation, "--json")) {
        g_autofree char *json = value_json(view);
        puts(json);
    } else {
        (name ? print_instance : print_list)(view);
    }
    return EXIT_COMPLETED;
}
