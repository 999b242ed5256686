#include "tests/simulation/crowd.h"

#include "broker/dispatch.h"

#include <time.h>

constexpr int64_t STEP_MS = 10;
constexpr int64_t LEASE_MS = 10'000;
constexpr uint32_t READ_AHEAD = 3;

typedef struct {
    Header work;
    int64_t left_ms;
} Task;

// The jobs' readers come first, and a peer's id is its index plus 1.
typedef struct {
    uint64_t threads; // 0 for a reader
    GArray *tasks;
    uint64_t offered;
    uint64_t sent;
    uint64_t done;
} Member;

typedef struct {
    PeerId from;
    Header header;
} Letter;

typedef struct {
    Crowd crowd;
    Member *members;
    uint32_t count;
    GArray *letters; // to the broker, in this step
    GRand *chance;
    int64_t done;
    int64_t busy_steps;
    int64_t all_steps;
} Stage;

static void post(Stage *stage, PeerId from, Header header) {
    g_array_append_vals(stage->letters, &(Letter){from, header}, 1);
}

static void offer_more(Stage *stage, PeerId id) {
    Member *reader = &stage->members[id - 1];
    while (reader->offered - reader->sent < READ_AHEAD &&
           reader->offered - reader->done < stage->crowd.window) {
        post(stage, id, (Header){.type = MESSAGE_OFFER, .unit = ++reader->offered, .bytes = 1});
    }
}

static void hear_broker(void *context, PeerId to, const Header *header) {
    Stage *stage = context;
    Member *member = &stage->members[to - 1];
    if (header->type == MESSAGE_WORK) {
        g_array_append_vals(member->tasks,
                            &(Task){*header, g_rand_int_range(stage->chance, 15, 25) * STEP_MS}, 1);
    } else if (header->type == MESSAGE_GRANT) {
        member->sent++;
        post(stage, to, (Header){.type = MESSAGE_WORK, .unit = header->unit, .attempt = 1, .bytes = 1});
        offer_more(stage, to);
    } else if (header->type == MESSAGE_RESULT) {
        member->done++;
        stage->done++;
        offer_more(stage, to);
    }
}

static void beat(Stage *stage, PeerId id) {
    const Member *member = &stage->members[id - 1];
    post(stage, id,
         (Header){.type = member->threads ? MESSAGE_WORKER_ALIVE : MESSAGE_READER_ALIVE,
                  .threads = member->threads,
                  .bytes = member->threads * stage->crowd.credit,
                  .lease_ms = LEASE_MS});
    for (guint index = 0; index < member->tasks->len; index++) {
        post(stage, id, header_about(&g_array_index(member->tasks, Task, index).work, MESSAGE_HOLDING));
    }
}

static void work(Stage *stage, PeerId id) {
    Member *worker = &stage->members[id - 1];
    guint running = (guint)MIN(worker->tasks->len, worker->threads);
    stage->busy_steps += running;
    stage->all_steps += (int64_t)worker->threads;
    for (guint index = running; index-- > 0;) {
        Task *task = &g_array_index(worker->tasks, Task, index);
        task->left_ms -= STEP_MS;
        if (task->left_ms == 0) {
            post(stage, id, header_about(&task->work, MESSAGE_RESULT));
            g_array_remove_index(worker->tasks, index);
            worker->done++;
        }
    }
}

// The letters may grow meanwhile.
static void feed(Dispatch *dispatch, const GArray *letters, int64_t now) {
    if (now % HEARTBEAT_MS == 0) {
        dispatch_tick(dispatch, now);
    }
    for (guint index = 0; index < letters->len; index++) {
        Letter letter = g_array_index(letters, Letter, index);
        dispatch_receive(dispatch, letter.from, &letter.header, now);
    }
}

static void ignore_message(void *, PeerId, const Header *) {
}

static void ignore_change(void *, PeerChange, bool, const char *) {
}

// A twin hears the same and answers nobody, so its time is the dispatcher's alone.
static clock_t play(Stage *stage) {
    g_autoptr(Dispatch) dispatch =
        dispatch_new((DispatchOutput){hear_broker, ignore_change, stage}, LEASE_MS);
    g_autoptr(Dispatch) twin =
        dispatch_new((DispatchOutput){ignore_message, ignore_change, nullptr}, LEASE_MS);
    clock_t spent = 0;
    for (int64_t now = 0; stage->done < stage->crowd.chunks; now += STEP_MS) {
        for (PeerId id = stage->count; id > 0; id--) {
            if (now % HEARTBEAT_MS == 0) {
                beat(stage, id);
            }
            (id <= stage->crowd.jobs ? offer_more : work)(stage, id);
        }
        feed(dispatch, stage->letters, now);
        clock_t start = clock();
        feed(twin, stage->letters, now);
        spent += clock() - start;
        g_array_set_size(stage->letters, 0);
    }
    return spent;
}

static double evenness(const Member *members, uint32_t count, bool per_thread) {
    double least = G_MAXDOUBLE;
    double most = 0;
    for (uint32_t index = 0; index < count; index++) {
        double work_done = (double)members[index].done / (per_thread ? (double)members[index].threads : 1);
        least = MIN(least, work_done);
        most = MAX(most, work_done);
    }
    return least / most;
}

CrowdOutcome crowd_run(Crowd crowd) {
    uint32_t count = crowd.jobs + crowd.workers;
    g_autofree Member *members = g_new0(Member, count);
    g_autoptr(GArray) letters = g_array_new(false, false, sizeof(Letter));
    g_autoptr(GRand) chance = g_rand_new_with_seed(1);
    for (uint32_t index = 0; index < count; index++) {
        members[index] = (Member){.threads = index < crowd.jobs ? 0 : 1 + (index % 4),
                                  .tasks = g_array_new(false, false, sizeof(Task))};
    }
    Stage stage = {.crowd = crowd, .members = members, .count = count, .letters = letters, .chance = chance};
    double seconds = (double)play(&stage) / CLOCKS_PER_SEC;
    CrowdOutcome outcome = {.microseconds_per_chunk = seconds * 1e6 / (double)stage.done,
                            .among_workers = evenness(members + crowd.jobs, crowd.workers, false),
                            .among_threads = evenness(members + crowd.jobs, crowd.workers, true),
                            .among_jobs = evenness(members, crowd.jobs, false),
                            .busy = (double)stage.busy_steps / (double)stage.all_steps};
    for (uint32_t index = 0; index < count; index++) {
        g_array_unref(members[index].tasks);
    }
    return outcome;
}
