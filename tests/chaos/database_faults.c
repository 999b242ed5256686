#include "tests/chaos/database_faults.h"

#include <signal.h>

#include "tests/chaos/gateway.h"
#include "tests/support/testing.h"
#include "tests/support/waiting.h"

bool kill_primary(Scene *scene) {
    cluster_find_primary(scene->cluster);
    scene->old_primary = scene->cluster->primary;
    return process_stop(scene->old_primary->process, SIGKILL) == 128 + SIGKILL;
}

// As if its host had lost power: no connection is closed, and nothing is answered.
bool freeze_primary(Scene *scene) {
    cluster_find_primary(scene->cluster);
    scene->cluster->set->frozen = scene->cluster->primary;
    process_signal(scene->cluster->primary->process, SIGSTOP);
    return true;
}

void wake_member(Scene *scene) {
    process_signal(g_steal_pointer(&scene->cluster->set->frozen)->process, SIGCONT);
    cluster_find_primary(scene->cluster);
}

// The server refuses if no secondary catches up in time.
bool step_primary_down(Scene *scene) {
    cluster_find_primary(scene->cluster);
    g_autoptr(bson_t) command = json("{'replSetStepDown': 2, 'secondaryCatchUpPeriodSecs': 1}");
    return mongoc_database_command_simple(scene->cluster->admin, command, nullptr, nullptr, nullptr);
}

static bool acknowledges_write(Cluster *cluster) {
    cluster_find_primary(cluster);
    g_autoptr(bson_t) command =
        json("{'insert': 'probes', 'documents': [{}], 'writeConcern': {'w': 'majority', 'wtimeout': 2000}}");
    return mongoc_client_write_command_with_opts(cluster->client, "probes", command, nullptr, nullptr,
                                                 nullptr);
}

// A secondary may wait long for a silent primary before it follows the new one, which needs it for a
// majority.
void await_election(Scene *scene) {
    WAIT_WITHIN(2 * PATIENCE_SECONDS, acknowledges_write(scene->cluster));
}

void restart_member(Scene *scene) {
    mongod_restart(scene->old_primary);
    cluster_find_primary(scene->cluster);
    cluster_slow_down(scene->cluster);
}

bool kill_cursors(Scene *scene) {
    g_autoptr(bson_t) found = db_ask(
        scene->cluster->admin, "{'aggregate': 1, 'cursor': {}, 'pipeline': [{'$currentOp': {'idleCursors': "
                               "true}}, {'$match': {'type': 'idleCursor', 'ns': 'bank.source'}}]}");
    bool killed = false;
    FOR_EACH_FIELD (cursor, value_at_path(value_of_bson(found), "cursor.firstBatch")) {
        g_autoptr(bson_t) reply = db_ask(
            scene->cluster->bank, "{'killCursors': 'source', 'cursors': [{'$numberLong': '%" PRId64 "'}]}",
            value_integer(value_at_path(cursor.value, "cursor.cursorId")));
        killed |= !value_empty(value_field(value_of_bson(reply), "cursorsKilled"));
    }
    return killed;
}

static bool fail_writes_a_while(Scene *scene, const char *const *ways, int count) {
    int64_t before = cluster_fail_writes(scene->cluster, ways[g_rand_int_range(scene->random, 0, count)]);
    scene_pause(scene, 50, 500);
    return cluster_slow_down(scene->cluster) > before;
}

bool fail_write_concern(Scene *scene) {
    static const char *const WAYS[] = {
        "'writeConcernError': {'code': 64, 'errmsg': 'waiting for replication timed out'}",
        "'writeConcernError': {'code': 91, 'errmsg': 'replication is being shut down'}",
        "'writeConcernError': {'code': 11602, 'errmsg': 'the member has changed its state'}",
    };
    return fail_writes_a_while(scene, WAYS, G_N_ELEMENTS(WAYS));
}

// As a server does that shuts down or is not the primary any more.
bool refuse_writes(Scene *scene) {
    static const char *const WAYS[] = {"'errorCode': 91", "'errorCode': 189", "'errorCode': 10107",
                                       "'errorCode': 11600", "'closeConnection': true"};
    return fail_writes_a_while(scene, WAYS, G_N_ELEMENTS(WAYS));
}

// The driver repeats a commit once by itself, so it takes two losses for a node to see one.
static bool lose_replies(Scene *scene, const char *marker) {
    gateway_lose_replies(marker, g_rand_int_range(scene->random, 1, 7));
    scene_pause(scene, 300, 500);
    bool lost = gateway_replies_lost() > 0;
    gateway_lose_replies(marker, 0);
    return lost;
}

bool lose_commit_replies(Scene *scene) {
    return lose_replies(scene, "commitTransaction");
}

bool lose_write_replies(Scene *scene) {
    return lose_replies(scene, "writeConcern");
}
