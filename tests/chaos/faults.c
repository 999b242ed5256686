#include "tests/chaos/faults.h"

#include "tests/chaos/database_faults.h"
#include "tests/chaos/node_faults.h"

const Fault FAULTS[] = {
    {"kill-broker", kill_node, restart_node, nullptr, HOST_BROKER, NEEDS_WORKERS, .weight = 2},
    {"kill-worker", kill_node, restart_node, nullptr, HOST_FIRST_WORKER, NEEDS_WORKERS, .weight = 3},
    {"kill-reader", kill_node, restart_node, nullptr, HOST_READER, .replaces_reader = true, .weight = 3},
    {"freeze-broker", freeze_node, wake_node, nullptr, HOST_BROKER, NEEDS_WORKERS, .weight = 2},
    {"freeze-worker", freeze_node, wake_node, nullptr, HOST_FIRST_WORKER, NEEDS_WORKERS, .weight = 2},
    {"freeze-reader", freeze_node, wake_node, nullptr, HOST_READER, .weight = 1},
    {"reader-wakes-late", freeze_node, start_second_reader, wake_old_reader, HOST_READER,
     .replaces_reader = true, .weight = 2},
    {"cut-broker", unplug_node, plug_node_in, nullptr, HOST_BROKER, NEEDS_WORKERS | NEEDS_ROOT, .weight = 1},
    {"cut-worker", unplug_node, plug_node_in, nullptr, HOST_FIRST_WORKER, NEEDS_WORKERS | NEEDS_ROOT,
     .weight = 2},
    {"cut-reader", unplug_node, plug_node_in, nullptr, HOST_READER, NEEDS_ROOT, .weight = 1},
    {"cut-database", cut_database_off, let_database_through, .needs = NEEDS_ROOT, .weight = 1},
    {"full-disk", fill_disk, restart_node, nullptr, HOST_READER, NEEDS_ROOT | NEEDS_OUTPUT_FILE, true, 6},
    {"kill-primary", kill_primary, await_election, restart_member, .needs = NEEDS_THREE_MEMBERS, .weight = 4},
    {"freeze-primary", freeze_primary, await_election, wake_member, .needs = NEEDS_THREE_MEMBERS,
     .weight = 2},
    {"step-down", step_primary_down, await_election, .needs = NEEDS_THREE_MEMBERS, .weight = 4},
    {"kill-cursors", kill_cursors, .weight = 4},
    {"write-concern", fail_write_concern, .weight = 2},
    {"server-error", refuse_writes, .weight = 1},
    {"lost-commit-reply", lose_commit_replies, .needs = NEEDS_ONE_MEMBER, .weight = 3},
    {"lost-write-reply", lose_write_replies, .needs = NEEDS_ONE_MEMBER, .weight = 2},
};

static unsigned needs_met(const Scene *scene) {
    return (job_uses_workers(scene->job) ? NEEDS_WORKERS : 0) | (hosts_are_made() ? NEEDS_ROOT : 0) |
           (scene->cluster->set->size == 1 ? NEEDS_ONE_MEMBER : NEEDS_THREE_MEMBERS) |
           (scene->job.kind->target ? 0 : NEEDS_OUTPUT_FILE);
}

const Fault *fault_draw(Scene *scene, const char *pattern) {
    const Fault *drawn = nullptr;
    int weights = 0;
    for (const Fault *fault = FAULTS; fault < FAULTS + FAULT_KINDS; fault++) {
        if ((fault->needs & ~needs_met(scene)) == 0 && g_pattern_match_simple(pattern, fault->name)) {
            weights += fault->weight;
            drawn = g_rand_int_range(scene->random, 0, weights) < fault->weight ? fault : drawn;
        }
    }
    if (drawn) {
        bool other = drawn->host == HOST_FIRST_WORKER && g_rand_boolean(scene->random);
        scene->host = other ? HOST_SECOND_WORKER : drawn->host;
    }
    return drawn;
}

void scene_pause(Scene *scene, int least_ms, int most_ms) {
    g_usleep((gulong)g_rand_int_range(scene->random, least_ms, most_ms + 1) * 1000);
}
