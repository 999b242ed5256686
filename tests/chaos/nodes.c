#include "tests/chaos/nodes.h"

#include <signal.h>

#include "shared/value/value.h"
#include "tests/support/events.h"
#include "tests/support/files.h"
#include "tests/support/give_up.h"

constexpr int MOST_SURPRISES = 10;

static const char *const PROGRAMS[HOST_COUNT] = {"broker", "reader", "worker", "worker"};

static bool has_completed_step(Process *reader) {
    return event_count(reader, "step.finished") > 0 &&
           strcmp(event_text(reader, "step.finished", "status"), "COMPLETED") == 0;
}

Process *nodes_replace(Nodes *nodes, Host host) {
    Process *before = nodes->on[host];
    if (host == HOST_READER && before) {
        nodes->step_completed = !nodes_are_at_work(nodes);
    }
    g_autofree char *name = g_strconcat("bin/chunkline-", PROGRAMS[host], nullptr);
    g_autofree char *program = built_path(name);
    g_auto(GStrv) command = host_command(host, program);
    g_autofree char *folder = g_strdup_printf("%s/%d-%s", nodes->folder, host, PROGRAMS[host]);
    g_mkdir_with_parents(folder, 0700);
    nodes->on[host] =
        process_start(folder, (const char *const *)command, (const char *const *)nodes->settings->pdata);
    return before;
}

void nodes_restart(Nodes *nodes, Host host) {
    process_free(nodes_replace(nodes, host));
}

Nodes *nodes_start(const char *folder, const char *const *settings) {
    Nodes *nodes = g_new0(Nodes, 1);
    nodes->folder = g_strdup(folder);
    nodes->settings = g_ptr_array_new_null_terminated(0, g_free, true);
    for (; *settings; settings++) {
        g_ptr_array_add(nodes->settings, g_strdup(*settings));
    }
    g_ptr_array_add(nodes->settings,
                    hosts_are_made()
                        ? g_strdup_printf("CHUNKLINE_BROKER=tcp://%s:5570", host_address(HOST_BROKER))
                        : g_strdup_printf("CHUNKLINE_BROKER=ipc://%s/broker", folder));
    for (Host host = 0; host < HOST_COUNT; host++) {
        nodes_replace(nodes, host);
    }
    return nodes;
}

void nodes_stop(Nodes *nodes) {
    for (Host host = HOST_COUNT; host-- > 0;) {
        // One that has only just started dies of the signal.
        int code = host == HOST_READER ? 0 : process_stop(nodes->on[host], SIGTERM);
        if (code != 0 && code != 128 + SIGTERM) {
            give_up("the %s answered SIGTERM with exit code %d", PROGRAMS[host], code);
        }
        process_free(nodes->on[host]);
    }
    g_ptr_array_unref(nodes->settings);
    g_free(nodes->folder);
    g_free(nodes);
}

static void answer_exit(Nodes *nodes, Host host) {
    Process *process = nodes->on[host];
    int code = process_wait(process);
    if (host == HOST_READER && (code == 0 || code == 4)) {
        nodes->done = true;
        return;
    }
    g_autoptr(GPtrArray) events = events_named(process, nullptr);
    const char *last_words =
        events->len ? value_text(value_field(value_of_bson(events->pdata[events->len - 1]), "message")) : "";
    g_print("%s: the %s exited with %d: %s\n", nodes->folder, PROGRAMS[host], code, last_words);
    if ((code != 1 && code != 5) || ++nodes->surprises > MOST_SURPRISES) {
        give_up("no operator would start it again");
    }
    nodes_restart(nodes, host);
}

bool nodes_tend(Nodes *nodes) {
    for (Host host = 0; host < HOST_COUNT && !nodes->done; host++) {
        if (!process_running(nodes->on[host])) {
            answer_exit(nodes, host);
        }
    }
    return nodes->done;
}

bool nodes_are_at_work(Nodes *nodes) {
    return !nodes->done && !nodes->step_completed && !has_completed_step(nodes->on[HOST_READER]);
}
