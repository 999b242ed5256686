#include "tests/chaos/round.h"

#include <glib/gstdio.h>

#include "shared/base/clock.h"
#include "tests/chaos/outcome.h"
#include "tests/chaos/progress.h"
#include "tests/support/files.h"
#include "tests/support/give_up.h"
#include "tests/support/waiting.h"

// Faults last in proportion to the lease, and so must the job.
constexpr int LEAST_DRAWS_PER_LEASE_SECOND = 5;
constexpr int ITEM_MICROSECONDS_PER_LEASE_SECOND = 4000;
constexpr int OVERLAP_PERCENT = 15;
constexpr gulong LOOK_INTERVAL_US = 30'000;
// Longer than the minute for which a forgotten transaction holds its locks, so that one shows as slowness.
constexpr int STALL_SECONDS = 120;

typedef struct {
    Scene scene;
    Rules rules;
    const char *folder;
    GArray *blows;
    GString *diary;
    bool recovering; // from a fault that was not waited out
    bool slow;
} Round;

int round_members(uint32_t seed) {
    return seed % 3 == 0 ? 3 : 1;
}

static void start_run(Round *round, const char *name, const char *const *own_settings) {
    Scene *scene = &round->scene;
    cluster_wipe(scene->cluster);
    job_prepare(scene->job, scene->cluster->bank, round->folder);
    g_autofree char *uri = g_strconcat("CHUNKLINE_MONGO_URI=", scene->cluster->node_uri, nullptr);
    g_autofree char *job = g_strconcat("CHUNKLINE_JOB=", round->folder, "/job.yaml", nullptr);
    g_autofree char *plugin_folder = built_path("tests/plugins");
    g_autofree char *plugins = g_strconcat("CHUNKLINE_PLUGINS=", plugin_folder, nullptr);
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    g_strv_builder_add_many(words, uri, job, plugins, "CHUNKLINE_SECRET=known-to-every-node-in-chaos",
                            "CHUNKLINE_MEMORY_MB=32", "CHUNKLINE_LOG_LEVEL=debug",
                            job_uses_workers(scene->job) ? "CHUNKLINE_THREADS=1" : "CHUNKLINE_THREADS=2",
                            nullptr);
    g_strv_builder_addv(words, (const char **)own_settings);
    g_auto(GStrv) settings = g_strv_builder_end(words);
    g_autofree char *folder = g_build_filename(round->folder, name, nullptr);
    scene->nodes = nodes_start(folder, (const char *const *)settings);
}

// Returns the outcome.
static char *finish_run(Round *round, int *surprises) {
    Scene *scene = &round->scene;
    cluster_calm(scene->cluster);
    WAIT_WITHIN(STALL_SECONDS, nodes_tend(scene->nodes));
    *surprises += scene->nodes->surprises;
    g_autofree char *folder = g_strdup(scene->nodes->folder);
    nodes_stop(g_steal_pointer(&scene->nodes));
    cluster_find_primary(scene->cluster);
    char *outcome = outcome_describe(scene->cluster, folder, scene->output_folder);
    g_free(file_put(folder, "outcome.txt", outcome));
    return outcome;
}

// Returns the milliseconds that it took.
static int await_work(Scene *scene, int64_t least_term) {
    int64_t began = clock_ms();
    g_autoptr(Progress) progress =
        progress_mark(scene->cluster->repository, scene->output_folder, least_term);
    while (!nodes_tend(scene->nodes) && !progress_has_resumed(progress)) {
        if (clock_ms() - began > STALL_SECONDS * 1000LL) {
            give_up("no work for %d s", STALL_SECONDS);
        }
        g_usleep(LOOK_INTERVAL_US);
    }
    return (int)(clock_ms() - began);
}

// Into a file that is always whole, as the lane may give up at any moment.
[[gnu::format(printf, 2, 3)]] static void note(Round *round, const char *format, ...) {
    FORMAT_ARGUMENTS(text, format);
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *time = g_date_time_format_iso8601(now);
    g_string_append_printf(round->diary, "%s %s\n", time, text);
    g_free(file_put(round->folder, "faults.txt", round->diary->str));
}

static void inflict(Round *round, const Fault *fault) {
    Scene *scene = &round->scene;
    bool overlaps = g_rand_int_range(scene->random, 0, 100) < OVERLAP_PERCENT && !fault->follow_up;
    int64_t began = clock_ms();
    note(round, "%s, host %d", fault->name, scene->host);
    bool struck = fault->strike(scene);
    bool counts = struck && nodes_are_at_work(scene->nodes);
    int64_t least_term = fault->replaces_reader ? progress_term(scene->cluster->repository) + 1 : 0;
    if (fault->end) {
        fault->end(scene);
    }
    note(round, "  over; it %s", counts ? "counts" : "does not count");
    Blow blow = {fault, (int)(clock_ms() - began), UNTIMED};
    if (struck && overlaps) {
        round->recovering = true;
    } else if (struck || fault->follow_up) {
        int waited = await_work(scene, least_term);
        note(round, "  work has resumed after %d ms", waited);
        blow.resumed_ms = round->recovering ? UNTIMED : waited;
        round->slow |= waited > 2 * scene->lease_ms;
        round->recovering = false;
    }
    if (fault->follow_up) {
        fault->follow_up(scene);
    }
    if (counts) {
        g_array_append_val(round->blows, blow);
    }
}

static bool is_completing(Nodes *nodes) {
    return nodes_tend(nodes) || strstr(process_log(nodes->on[HOST_READER]), "reducer.before_completion");
}

// The last fault is aimed at the step's commit, which is too short to be hit by chance.
static void disturb(Round *round) {
    Scene *scene = &round->scene;
    cluster_slow_down(scene->cluster);
    await_work(scene, 0);
    // Cursors are open only in the first part of a job.
    if (g_pattern_match_simple(round->rules.kinds, "kill-cursors") && g_rand_boolean(scene->random)) {
        inflict(round, fault_draw(scene, "kill-cursors"));
    }
    int least = LEAST_DRAWS_PER_LEASE_SECOND * round->rules.lease_seconds;
    int draws = g_rand_int_range(scene->random, least, 2 * least);
    for (int left = draws; left > 0 && !nodes_tend(scene->nodes); left--) {
        const Fault *fault = fault_draw(scene, round->rules.kinds);
        if (left == 1) {
            WAIT_WITHIN(STALL_SECONDS, is_completing(scene->nodes));
        } else {
            scene_pause(scene, 0, round->recovering ? scene->lease_ms : 200);
        }
        if (fault && !nodes_tend(scene->nodes)) {
            inflict(round, fault);
        }
    }
}

static void empty_output_folder(const Scene *scene) {
    if (hosts_are_made()) {
        disk_unmount(scene->output_folder);
    }
    scratch_remove(g_strdup(scene->output_folder));
}

static void make_output_folder(const Scene *scene) {
    g_mkdir_with_parents(scene->output_folder, 0700);
    if (hosts_are_made()) {
        disk_mount(scene->output_folder);
    }
}

bool round_play(uint32_t seed, Rules rules, Cluster *cluster, const char *folder, Score *score) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(GArray) blows = g_array_new(false, false, sizeof(Blow));
    g_autoptr(GString) diary = g_string_new("");
    g_autofree char *output_folder = g_build_filename(folder, OUTPUT_FOLDER, nullptr);
    Round round = {.scene = {.cluster = cluster,
                             .job = job_of_seed(seed),
                             .output_folder = output_folder,
                             .lease_ms = rules.lease_seconds * 1000,
                             .random = random},
                   .rules = rules,
                   .folder = folder,
                   .blows = blows,
                   .diary = diary};
    ChaosJob job = round.scene.job;
    int surprises = 0;

    make_output_folder(&round.scene);
    start_run(&round, "undisturbed", WORDS());
    g_autofree char *expected = finish_run(&round, &surprises);
    empty_output_folder(&round.scene);

    // A step that writes a file has no slow writes to pace it.
    g_autofree char *pace =
        g_strdup_printf("ITEM_MICROSECONDS=%d", ITEM_MICROSECONDS_PER_LEASE_SECOND * rules.lease_seconds *
                                                    (job.kind->target ? 1 : 2));
    g_autofree char *lease = g_strdup_printf("CHUNKLINE_LEASE_SECONDS=%d", rules.lease_seconds);
    make_output_folder(&round.scene);
    start_run(&round, "disturbed", WORDS(lease, pace));
    disturb(&round);
    g_autofree char *found = finish_run(&round, &surprises);
    outcome_compare(expected, found);
    empty_output_folder(&round.scene);

    int total = score_add_round(score, blows, surprises);
    g_print("seed %u, %s, %s, %d member(s): the same after %u faults; %d in all\n", seed, job.kind->name,
            job.layout->name, cluster->set->size, blows->len, total);
    return surprises > 0 || round.slow;
}
