// No action in the roles of docs/deployments.md is there in vain.
#include "tests/support/roles.h"

static void assert_needed(const Guarded *guarded, const char *role, Value privilege) {
    g_autofree char *resource = value_json(value_field(privilege, "resource"));
    FOR_EACH_FIELD (entry, value_field(privilege, "actions")) {
        const char *action = value_text(entry.value);
        guarded_set_privilege(guarded, role, resource, action, false);
        Process *denied =
            g_str_equal(role, "chunklineViewer") ? guarded_run_commands(guarded) : guarded_run_job(guarded);
        if (!denied) {
            fail_msg("%s does without %s on %s", role, action, resource);
        }
        assert_contains(process_log(denied), "docs/deployments.md");
        guarded_set_privilege(guarded, role, resource, action, true);
    }
}

// access_test shows the need for killAnySession, and only a sharded cluster has config.collections.
static void assert_least(Fixture *fixture, const char *role) {
    g_auto(Guarded) guarded = guarded_start(fixture);
    assert_null(guarded_run_job(&guarded));
    int databases = 0;
    for (guint index = 0; index < guarded.roles->len; index++) {
        Value definition = value_of_bson(guarded.roles->pdata[index]);
        FOR_EACH_FIELD (privilege, value_field(definition, "privileges")) {
            const char *database = value_text(value_at_path(privilege.value, "resource.db"));
            if (g_str_equal(value_text(value_field(definition, "createRole")), role) && database &&
                !g_str_equal(database, "config")) {
                assert_needed(&guarded, role, privilege.value);
                databases++;
            }
        }
    }
    assert_int_equal(databases, 2);
}

static void a_worker_needs_each_of_its_actions(Fixture *fixture) {
    assert_least(fixture, "chunklineWorker");
}

static void a_reader_needs_each_of_its_actions(Fixture *fixture) {
    assert_least(fixture, "chunklineReader");
}

static void a_viewer_needs_each_of_its_actions(Fixture *fixture) {
    assert_least(fixture, "chunklineViewer");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        END_TO_END(a_worker_needs_each_of_its_actions),
        END_TO_END(a_reader_needs_each_of_its_actions),
        END_TO_END(a_viewer_needs_each_of_its_actions),
    };
    return RUN_END_TO_END(tests);
}
