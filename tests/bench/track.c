#include "tests/bench/track.h"

#include "tests/support/comparison.h"
#include "tests/support/driver.h"
#include "tests/support/files.h"
#include "tests/support/give_up.h"

Track track_open(void) {
    // An index on the largest ledger takes longer than the driver would wait.
    g_autofree char *uri =
        g_strdup_printf("%s&socketTimeoutMS=%d", db_test_uri(), LONGEST_RUN_SECONDS * 1000);
    mongoc_client_t *client = db_connect(uri);
    // A debug build, such as conda-forge's, would otherwise slow its own $group by spilling on purpose.
    g_autoptr(mongoc_database_t) admin = mongoc_client_get_database(client, "admin");
    db_do(admin, "{'setParameter': 1, 'internalQuerySlotBasedExecutionHashAggIncreasedSpilling': 'never'}");
    char *folder = scratch_new();
    return (Track){
        .folder = folder,
        .file = g_build_filename(folder, "ledger", nullptr),
        .client = client,
        .db = mongoc_client_get_database(client, "bench"),
        .admin = g_steal_pointer(&admin),
    };
}

void track_close(Track *track) {
    mongoc_database_destroy(track->admin);
    mongoc_database_destroy(track->db);
    mongoc_client_destroy(track->client);
    g_free(track->source_name);
    g_free(track->file);
    scratch_remove(track->folder);
}

static void rename_collection(const Track *track, const char *from, const char *to) {
    db_do(track->admin, "{'renameCollection': 'bench.%s', 'to': 'bench.%s'}", from, to);
}

static void choose_source(Track *track, LedgerShape shape) {
    g_autofree char *name =
        g_strdup_printf("ledger_%" PRId64 "_%d_%d", shape.entries, shape.days, shape.form);
    if (g_strcmp0(name, track->source_name) == 0) {
        return;
    }
    if (track->source_name) {
        rename_collection(track, "source", track->source_name);
    }
    if (!mongoc_database_has_collection(track->db, name, nullptr)) {
        g_printerr("generating %" PRId64 " entries\n", shape.entries);
        ledger_generate(track->db, name, shape);
    }
    rename_collection(track, name, "source");
    g_free(track->source_name);
    track->source_name = g_steal_pointer(&name);
    track->expected = nullptr;
    track->input = nullptr;
}

static void run_untimed(const Track *track, const Race *race, const char *command) {
    g_autoptr(Process) process = track_start(track, race, command);
    track_finish(process);
}

static void prepare_file(Track *track, const Race *race) {
    if (!race->input) {
        unlink(track->file);
    } else if (track->input != race->input) {
        run_untimed(track, race, race->input);
        run_untimed(track, race, "sync \"$FILE\"");
    }
    track->input = race->input;
}

void track_prepare(Track *track, const Race *race, const Contender *contender, LedgerShape shape) {
    if (contender->set_up && contender->set_up != track->set_up) {
        g_printerr("setting up: %s\n", contender->set_up);
        run_untimed(track, race, contender->set_up);
        track->set_up = contender->set_up;
    }
    db_do(track->db, "{'drop': 'target'}");
    db_do(track->db, "{'drop': 'receipts'}");
    choose_source(track, shape);
    prepare_file(track, race);
    if (race->live_target) {
        db_do(track->db, "{'create': 'target'}");
    }
    if (race->indexes) {
        db_do(track->db, "{'createIndexes': 'target', 'indexes': [%s]}", race->indexes);
    }
    if (race->preparation && !contender->starts_clean) {
        db_do(track->db, "{'aggregate': 'source', 'pipeline': [%s], 'cursor': {}}", race->preparation);
    }
    db_do(track->db, "{'create': 'receipts'}");
    db_do(track->admin, "{'fsync': 1}");
}

Process *track_start(const Track *track, const Race *race, const char *command) {
    g_autofree char *uri = g_strconcat("URI=", db_test_uri(), nullptr);
    g_autofree char *our_uri = g_strconcat("CHUNKLINE_MONGO_", uri, nullptr);
    g_autofree char *job = g_strconcat("JOB=", race->job, nullptr);
    g_autofree char *stages = g_strconcat("STAGES=", race->stages, nullptr);
    g_autofree char *file = g_strconcat("FILE=", track->file, nullptr);
    g_autofree char *our_file = g_strconcat("CHUNKLINE_PARAM_", file, nullptr);
    // A job refuses a parameter that it does not have.
    bool has_file = race->input || race->read_back;
    return process_start(track->folder, WORDS("bash", "-o", "pipefail", "-c", command),
                         WORDS(uri, our_uri, job, stages, file, has_file ? our_file : nullptr));
}

void track_finish_with(Process *process, int wanted) {
    int exit_code = process_wait_within(process, LONGEST_RUN_SECONDS);
    if (exit_code != wanted) {
        give_up("%sThe run ended with exit code %d.", process_log(process), exit_code);
    }
}

void track_finish(Process *process) {
    track_finish_with(process, 0);
}

void track_check(Track *track, const Race *race, const Contender *contender) {
    if (race->read_back) {
        run_untimed(track, race, race->read_back);
    }
    if (race->levelling) {
        db_do(track->db, "{'aggregate': 'target', 'pipeline': [%s, {'$out': 'target'}], 'cursor': {}}",
              race->levelling);
    }
    if (contender->output == GIVES_RESULTS && track->expected != race->stages) {
        db_do(track->db, "{'aggregate': 'source', 'pipeline': [%s, {'$out': 'expected'}], 'cursor': {}}",
              race->stages);
        track->expected = race->stages;
    }
    if (contender->output != GIVES_NOTHING) {
        assert_same_documents(track->db, "target", track->db,
                              contender->output == GIVES_COPY ? "source" : "expected");
    }
}
