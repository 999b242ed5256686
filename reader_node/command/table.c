#include "reader_node/command/command.h"
#include "reader_node/replay/replay.h"
#include "shared/node/stop.h"
#include "shared/wire/security.h"

static ExitCode command_secret([[maybe_unused]] const Invocation *invocation) {
    g_autofree char *secret = security_new_secret();
    puts(secret);
    return EXIT_COMPLETED;
}

static ExitCode command_replay(const Invocation *invocation) {
    stop_on_signals();
    return replay_run(&invocation->settings, invocation->operands[0], invocation->operands[1]);
}

const Command COMMANDS[] = {
    {"run",
     "JOB.yaml [NAME=VALUE...] [--again]",
     {"--again"},
     "Run or resume a job; with no CHUNKLINE_BROKER, on a broker and workers of its own.\n      --again "
     "starts a fresh instance.",
     1,
     UINT_MAX,
     command_run,
     false},
    {"check",
     "JOB.yaml [NAME=VALUE...] [--offline] [--graph] [--partitions]",
     {"--offline", "--graph", "--partitions"},
     "Validate a job and print its plan; writes nothing.\n      --offline leaves out the checks that need "
     "the database.\n      --graph prints the flow as a Mermaid diagram instead.\n      --partitions lists "
     "every partition.",
     1,
     UINT_MAX,
     command_check,
     false},
    {"preview",
     "JOB.yaml [NAME=VALUE...] [--items=N] [--step=NAME] [--partition=NAME]",
     {"--items=", "--step=", "--partition="},
     "Show a sample of items before and after `process`; writes nothing.\n      --items sets the sample's "
     "size, 5 by default.\n      --step and --partition say where it is taken.",
     1,
     UINT_MAX,
     command_preview,
     false},
    {"status",
     "[INSTANCE] [--workers] [--json]",
     {"--json", "--workers"},
     "Show what runs, what ran and the live workers. INSTANCE is an id, or a job's name for its newest.",
     0,
     1,
     command_status,
     false},
    {"stop",
     "INSTANCE",
     {},
     "Ask its reader to finish the work in hand and exit with 3; does not wait.",
     1,
     1,
     command_stop,
     false},
    {"throttle",
     "INSTANCE [rate=N] [max_lag=SECONDS]",
     {},
     "Show or change the limits of an unfinished instance, also while it runs.\n      `off` lifts a limit, "
     "and `default` goes back to the job file's.",
     1,
     3,
     command_throttle,
     false},
    {"approve",
     "INSTANCE",
     {},
     "Let it pass the step at which it has paused, when it is run again.",
     1,
     1,
     command_approve,
     false},
    {"abandon",
     "INSTANCE",
     {},
     "Give up an unfinished instance, and clear away what it has staged.",
     1,
     1,
     command_abandon,
     false},
    {"report", "INSTANCE", {}, "Print one HTML page about an instance.", 1, 1, command_report, false},
    {"rejects", "INSTANCE", {}, "List the skipped items, one JSON line each.", 1, 1, command_rejects, false},
    {"replay",
     "INSTANCE [JOB.yaml]",
     {},
     "Process the skipped items again, with a corrected job if one is given.\n      Exits with 1 if some are "
     "left, and with 4 if there were none.",
     1,
     2,
     command_replay,
     false},
    {"verify",
     "JOB.yaml [NAME=VALUE...] [--step=NAME]",
     {"--step="},
     "Recompute the results, and list the target's missing, extra and different keys.",
     1,
     UINT_MAX,
     command_verify,
     false},
    {"secret", "", {}, "Print a new value for CHUNKLINE_SECRET.", 0, 0, command_secret, true},
    {},
};
