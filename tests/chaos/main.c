// `make chaos`: docs/testing/chaos.md describes it. Lanes are processes that play one round after another.
#include <sys/prctl.h>
#include <sys/wait.h>

#include "tests/chaos/round.h"
#include "tests/support/arguments.h"
#include "tests/support/files.h"
#include "tests/support/give_up.h"

constexpr int MOST_FAILURES = 10;

typedef struct {
    Rules rules;
    int faults;
    int rounds; // at most, in each lane
    int lanes;
    uint32_t first_seed;
    bool as_root;
    char *folder;
    Score *score;
} Campaign;

static bool goes_on(const Campaign *campaign, uint32_t seed) {
    return campaign->score->blow_count < campaign->faults &&
           (seed - campaign->first_seed) / (uint32_t)campaign->lanes < (uint32_t)campaign->rounds;
}

static char *folder_for(const Campaign *campaign, const char *what, uint32_t number) {
    char *folder = g_strdup_printf("%s/%s-%u", campaign->folder, what, number);
    g_mkdir_with_parents(folder, 0700);
    return folder;
}

static void run_lane(const Campaign *campaign, int lane, uint32_t seed) {
    char *folder = folder_for(campaign, "servers", seed);
    if (campaign->as_root) {
        hosts_make(folder);
    }
    Cluster *clusters[REPLICA_SET_MOST_MEMBERS + 1] = {};
    for (; goes_on(campaign, seed); seed += (uint32_t)campaign->lanes) {
        campaign->score->seed_in_lane[lane] = seed;
        int members = round_members(seed);
        clusters[members] = clusters[members] ? clusters[members] : cluster_start(folder, members);
        g_autofree char *logs = folder_for(campaign, "seed", seed);
        if (round_play(seed, campaign->rules, clusters[members], logs, campaign->score)) {
            g_print("seed %u was slow, or a node exited unasked; its logs are in %s\n", seed, logs);
        } else {
            scratch_remove(g_steal_pointer(&logs));
        }
    }
    for (size_t members = 0; members < G_N_ELEMENTS(clusters); members++) {
        g_clear_pointer(&clusters[members], cluster_free);
    }
    scratch_remove(folder);
}

static pid_t start_lane(const Campaign *campaign, int lane, uint32_t seed) {
    campaign->score->seed_in_lane[lane] = seed;
    pid_t child = fork();
    if (child < 0) {
        give_up("fork: %s", g_strerror(errno));
    }
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        run_lane(campaign, lane, seed);
        exit(EXIT_SUCCESS);
    }
    return child;
}

// A lane that gives up is replaced by one that goes on with the next seed. Returns how often that happened.
static int run_lanes(const Campaign *campaign) {
    pid_t lanes[MOST_LANES] = {};
    for (int lane = 0; lane < campaign->lanes; lane++) {
        lanes[lane] = start_lane(campaign, lane, campaign->first_seed + (uint32_t)lane);
    }
    int failures = 0;
    int status = 0;
    for (pid_t ended; (ended = wait(&status)) > 0;) {
        for (int lane = 0; lane < campaign->lanes; lane++) {
            if (lanes[lane] != ended || status == 0) {
                continue;
            }
            uint32_t seed = campaign->score->seed_in_lane[lane];
            g_print("seed %u FAILED; its logs are in %s/seed-%u. To repeat it:\n"
                    "  make chaos SEED=%u ROUNDS=1 LANES=1 LEASE=%d KINDS='%s'\n",
                    seed, campaign->folder, seed, seed, campaign->rules.lease_seconds, campaign->rules.kinds);
            seed += (uint32_t)campaign->lanes;
            if (++failures < MOST_FAILURES && goes_on(campaign, seed)) {
                lanes[lane] = start_lane(campaign, lane, seed);
            }
        }
    }
    return failures;
}

static int32_t variable(const char *name, int32_t fallback, int32_t most) {
    int32_t count = argument_count(name, g_getenv(name), fallback);
    if (count > most) {
        give_up("%s must be at most %d", name, most);
    }
    return count;
}

int main(void) {
    const char *kinds = g_getenv("KINDS");
    Campaign campaign = {.rules = {variable("LEASE", 2, 30), kinds ? kinds : "*"},
                         .faults = variable("FAULTS", 1000, MOST_FAULTS),
                         .lanes = variable("LANES", 6, MOST_LANES),
                         .first_seed = (uint32_t)variable("SEED", 1, INT32_MAX),
                         .as_root = hosts_are_allowed(),
                         .score = score_new()};
    campaign.rounds = variable("ROUNDS", campaign.faults, INT32_MAX);
    campaign.folder = scratch_new();
    if (!campaign.as_root) {
        g_print(
            "Network cuts and the full disk are skipped: they need namespaces, which only root may make.\n");
    }
    int failures = run_lanes(&campaign);
    int late = score_print(campaign.score, 2 * campaign.rules.lease_seconds * 1000);
    g_print("\n%d faults in %d rounds that ended like the undisturbed ones; %d rounds failed.\n"
            "Work took longer than two leases of %d s to resume %d times. Nodes exited unasked %d times.\n",
            campaign.score->blow_count, campaign.score->rounds, failures, campaign.rules.lease_seconds, late,
            campaign.score->surprises);
    rmdir(campaign.folder); // unless it keeps logs
    g_free(campaign.folder);
    if (failures > 0 || campaign.score->blow_count == 0) {
        return EXIT_FAILURE;
    }
    return late > 0 ? EXIT_LATE : EXIT_SUCCESS;
}
