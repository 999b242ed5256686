// Only a reader, which runs one job, has users' names in its labels. So the series of a broker or a worker
// are the same few however many jobs it serves. Prometheus keeps the labels `job` and `instance` for itself.
#include "shared/metrics/table.h"

#include "shared/node/settings.h"

const char *const METRIC_TYPE_NAMES[] = {"gauge", "counter", "histogram"};

#define GAUGE(name, nodes, help, ...) {name, METRIC_GAUGE, nodes, {__VA_ARGS__}, help}
#define COUNTER(name, nodes, help, ...) {name, METRIC_COUNTER, nodes, {__VA_ARGS__}, help}
#define OF_STEP "job_name", "step"

const Metric METRICS[METRIC_COUNT] = {
    [METRIC_BUILD_INFO] = GAUGE("chunkline_build_info", ALL_NODES, "Always 1.", "node", "version"),
    [METRIC_HEALTHY] = GAUGE("chunkline_healthy", ALL_NODES, "1 if /healthz answers 200, else 0."),
    [METRIC_READY] = GAUGE("chunkline_ready", ALL_NODES, "1 if /readyz answers 200, else 0."),
    [METRIC_LOG_EVENTS] = COUNTER("chunkline_log_events_total", ALL_NODES,
                                  "Events of the levels warn and error, logged or not.", "level"),
    [METRIC_DATABASE_WAITS] = COUNTER("chunkline_database_waits_total", NODE_READER | NODE_WORKER,
                                      "Rises every ten seconds or so while the node waits for a database."),
    [METRIC_START_TIME] =
        GAUGE("process_start_time_seconds", ALL_NODES, "When the node started, in seconds since 1970."),
    [METRIC_CPU_SECONDS] = COUNTER("process_cpu_seconds_total", ALL_NODES, "User and system CPU time."),
    [METRIC_RESIDENT_BYTES] = GAUGE("process_resident_memory_bytes", ALL_NODES, "Resident memory."),

    [METRIC_BROKER_WORKERS] = GAUGE("chunkline_broker_workers", NODE_BROKER, "Live workers."),
    [METRIC_BROKER_READERS] =
        GAUGE("chunkline_broker_readers", NODE_BROKER, "Steps whose readers are connected."),
    [METRIC_BROKER_THREADS] =
        GAUGE("chunkline_broker_threads", NODE_BROKER, "Threads of all workers that take work."),
    [METRIC_BROKER_UNITS_WAITING] =
        GAUGE("chunkline_broker_waiting_units", NODE_BROKER, "Units for which no worker has room."),
    [METRIC_BROKER_UNITS_PLACED] =
        GAUGE("chunkline_broker_placed_units", NODE_BROKER, "Units that have a worker."),
    [METRIC_BROKER_RESULTS] =
        COUNTER("chunkline_broker_results_total", NODE_BROKER, "Results passed on to readers."),
    [METRIC_BROKER_BYTES] = COUNTER("chunkline_broker_forwarded_bytes_total", NODE_BROKER,
                                    "Bytes of items passed on, in both directions."),
    [METRIC_BROKER_UNITS_LOST] =
        COUNTER("chunkline_broker_lost_units_total", NODE_BROKER, "Units whose worker died or got stuck."),
    [METRIC_BROKER_WORKERS_LOST] = COUNTER("chunkline_broker_lost_workers_total", NODE_BROKER,
                                           "Workers that hung up or went silent with no goodbye."),
    [METRIC_BROKER_REFUSALS] = COUNTER("chunkline_broker_refusals_total", NODE_BROKER,
                                       "Connections and messages refused for their secret, protocol, version "
                                       "or size.",
                                       "reason"),

    [METRIC_WORKER_THREADS] = GAUGE("chunkline_worker_threads", NODE_WORKER, "Threads that take work."),
    [METRIC_WORKER_THREADS_STUCK] = GAUGE("chunkline_worker_stuck_threads", NODE_WORKER,
                                          "Threads that have been at one item for longer than the lease."),
    [METRIC_WORKER_BUSY_SECONDS] = COUNTER("chunkline_worker_busy_seconds_total", NODE_WORKER,
                                           "Time that threads have had a unit, sampled four times a second."),
    [METRIC_WORKER_UNITS_IN_HAND] =
        GAUGE("chunkline_worker_held_units", NODE_WORKER, "Units that run or wait for a thread."),
    [METRIC_WORKER_UNITS] = COUNTER("chunkline_worker_units_total", NODE_WORKER,
                                    "Units that were done, failed, returned or lost.", "outcome"),
    [METRIC_WORKER_UNIT_SECONDS] = {"chunkline_worker_unit_duration_seconds",
                                    METRIC_HISTOGRAM,
                                    NODE_WORKER,
                                    {},
                                    "Time that a unit took its thread."},
    [METRIC_WORKER_ITEMS] = COUNTER("chunkline_worker_items_total", NODE_WORKER,
                                    "Items of the units that were done, in any phase.", "outcome"),

    [METRIC_JOB_INFO] =
        GAUGE("chunkline_job_info", NODE_READER, "1 once the job has started.", "job_name", "instance_id"),
    [METRIC_READER_THREADS] = GAUGE("chunkline_reader_worker_threads", NODE_READER,
                                    "Threads of the broker's workers, as the latest chunk step heard."),
    [METRIC_CHILD_DEATHS] = COUNTER("chunkline_reader_child_deaths_total", NODE_READER,
                                    "Brokers and workers that `chunkline run` had to start again."),
    [METRIC_STEP_STATUS] =
        GAUGE("chunkline_step_status", NODE_READER,
              "1 for the one that holds: RUNNING, COMPLETED, FAILED or STOPPED.", OF_STEP, "status"),
    [METRIC_STEP_ITEMS] = GAUGE("chunkline_step_items", NODE_READER, "The counts of a step that has ended.",
                                OF_STEP, "outcome"),
    [METRIC_STEP_REDELIVERIES] = COUNTER("chunkline_step_redeliveries_total", NODE_READER,
                                         "Units that this reader sent out again.", OF_STEP),
    [METRIC_STEP_HELD] = GAUGE("chunkline_step_held", NODE_READER,
                               "1 while the step is held because a secondary lags, else 0.", OF_STEP),
    [METRIC_STEP_PROGRESS] = GAUGE("chunkline_step_progress_ratio", NODE_READER,
                                   "An estimate of how far the running phase is, from 0 to 1.", OF_STEP),
    [METRIC_STEP_SECONDS_LEFT] = GAUGE("chunkline_step_remaining_seconds", NODE_READER,
                                       "An estimate of the running phase's time left.", OF_STEP),
    [METRIC_STEP_PARTITIONS] =
        GAUGE("chunkline_step_partitions", NODE_READER, "Partitions of the running phase.", OF_STEP),
    [METRIC_STEP_PARTITIONS_DONE] =
        GAUGE("chunkline_step_finished_partitions", NODE_READER, "Those of them that are done.", OF_STEP),
    [METRIC_PHASE_ITEMS] = COUNTER("chunkline_phase_items_total", NODE_READER,
                                   "Items of a running step's phases.", OF_STEP, "phase", "outcome"),
    [METRIC_PHASE_COMMITS] =
        COUNTER("chunkline_phase_commits_total", NODE_READER, "Batches committed.", OF_STEP, "phase"),
    [METRIC_PHASE_ROLLBACKS] = COUNTER("chunkline_phase_rollbacks_total", NODE_READER,
                                       "Tries at a commit that failed.", OF_STEP, "phase"),
    [METRIC_PHASE_SECONDS] = COUNTER("chunkline_phase_seconds_total", NODE_READER,
                                     "Where the time goes: reading, waiting, processing, writing or held.",
                                     OF_STEP, "phase", "activity"),
};
