#include "shared/work/crew.h"

#include "shared/base/clock.h"
#include "shared/base/threads.h"
#include "shared/metrics/registry.h"
#include "shared/node/log.h"
#include "shared/work/unit.h"

typedef struct {
    Message work;
    Message answer;
    bool started; // under the lock, like `finished`
    bool finished;
    UnitWatch watch;
    uint64_t last_pulse;
    int64_t still_ms; // counted in heartbeats, so that time spent frozen is not
    bool stuck;
} Task;

struct Crew {
    Monitor monitor;
    GQueue tasks; // in the order they came
    bool closed;
    GArray *threads;
    unsigned stuck;
    int64_t lease_ms;
    int bell;
    CrewSend send;
    void *context;
};

static void task_destroy(void *pointer) {
    Task *task = pointer;
    message_release(&task->work);
    message_release(&task->answer);
    g_free(task);
}

static Task *start_next(Crew *crew) {
    LOCKED(&crew->monitor);
    while (!crew->closed) {
        for (GList *entry = crew->tasks.head; entry; entry = entry->next) {
            Task *task = entry->data;
            if (!task->started) {
                task->started = true;
                return task;
            }
        }
        monitor_wait(&crew->monitor);
    }
    return nullptr;
}

static void *work(void *argument) {
    Crew *crew = argument;
    for (Task *task = start_next(crew); task; task = start_next(crew)) {
        int64_t started_at = clock_ms();
        task->answer = unit_run(&task->work, &task->watch);
        metric_observe(METRIC_WORKER_UNIT_SECONDS, (double)(clock_ms() - started_at) / 1000);
        LOCKED(&crew->monitor);
        task->finished = true;
        bell_ring(crew->bell);
    }
    return nullptr;
}

Crew *crew_new(unsigned threads, int64_t lease_ms, int bell, CrewSend send, void *context) {
    Crew *crew = g_new(Crew, 1);
    *crew = (Crew){.monitor = MONITOR_INIT,
                   .threads = g_array_new(false, false, sizeof(pthread_t)),
                   .lease_ms = lease_ms,
                   .bell = bell,
                   .send = send,
                   .context = context};
    for (unsigned index = 0; index < threads; index++) {
        pthread_t thread = thread_start(work, crew);
        g_array_append_val(crew->threads, thread);
    }
    return crew;
}

void crew_destroy(Crew *crew) {
    monitor_raise(&crew->monitor, &crew->closed);
    if (crew->stuck > 0) {
        // The threads outlive the bell, whose number the next file that is opened will have.
        LOCKED(&crew->monitor);
        crew->bell = -1;
        return;
    }
    for (guint index = 0; index < crew->threads->len; index++) {
        pthread_join(g_array_index(crew->threads, pthread_t, index), nullptr);
    }
    g_array_unref(crew->threads);
    g_queue_clear_full(&crew->tasks, task_destroy);
    g_free(crew);
}

static void say(const Crew *crew, const Header *delivery, MessageType type) {
    crew->send(crew->context, &(Message){.header = header_about(delivery, type)});
}

// Takes out the tasks that are finished, and those that have not started if they are `recalled` or the crew
// is closed. Their answers are sent without the lock.
static void answer_tasks(Crew *crew, const Header *recalled) {
    g_autoptr(GPtrArray) answered = g_ptr_array_new_with_free_func(task_destroy);
    monitor_enter(&crew->monitor);
    for (GList *entry = crew->tasks.head, *next = nullptr; entry; entry = next) {
        next = entry->next;
        Task *task = entry->data;
        const Header *header = &task->work.header;
        bool wanted_back = recalled && recalled->reader == header->reader && recalled->unit == header->unit &&
                           recalled->attempt == header->attempt;
        task->watch.recalled = task->watch.recalled || wanted_back || crew->closed;
        if (task->finished || (!task->started && task->watch.recalled)) {
            g_ptr_array_add(answered, task);
            g_queue_delete_link(&crew->tasks, entry);
        }
    }
    monitor_leave(&crew->monitor);
    for (guint index = 0; index < answered->len; index++) {
        Task *task = answered->pdata[index];
        crew->stuck -= task->stuck;
        if (task->finished) {
            watch_tell(&task->watch, &task->answer.header);
            crew->send(crew->context, &task->answer);
        } else {
            say(crew, &task->work.header, MESSAGE_RETURNED);
        }
    }
}

static void add_task(Crew *crew, const Message *work) {
    Task *task = g_new0(Task, 1);
    task->work = message_copy(work);
    LOCKED(&crew->monitor);
    g_queue_push_tail(&crew->tasks, task);
    monitor_notify(&crew->monitor);
}

void crew_receive(Crew *crew, const Message *message) {
    if (message->header.type == MESSAGE_WORK) {
        add_task(crew, message);
    }
    answer_tasks(crew, message->header.type == MESSAGE_RECALL ? &message->header : nullptr);
}

void crew_collect(Crew *crew) {
    answer_tasks(crew, nullptr);
}

void crew_close(Crew *crew) {
    monitor_raise(&crew->monitor, &crew->closed);
    answer_tasks(crew, nullptr);
}

// Only this thread changes the queue, so it may read it without the lock.
void crew_heartbeat(Crew *crew) {
    for (GList *entry = crew->tasks.head; entry; entry = entry->next) {
        Task *task = entry->data;
        uint64_t pulse = task->watch.pulse;
        task->still_ms = pulse % 2 == 1 && pulse == task->last_pulse ? task->still_ms + HEARTBEAT_MS : 0;
        task->last_pulse = pulse;
        if (!task->stuck && task->still_ms > crew->lease_ms) {
            task->stuck = true;
            crew->stuck++;
            LOG_ERROR_EVENT("thread.stuck", nullptr, nullptr,
                            "one item has taken a thread longer than the lease; its chunk is given up");
            say(crew, &task->work.header, MESSAGE_LOST);
        } else if (!task->stuck) {
            Header holding = header_about(&task->work.header, MESSAGE_HOLDING);
            watch_tell(&task->watch, &holding);
            crew->send(crew->context, &(Message){.header = holding});
        }
    }
}

unsigned crew_capacity(const Crew *crew) {
    return crew->closed ? 0 : crew->threads->len - crew->stuck;
}

CrewLoad crew_load(Crew *crew) {
    CrewLoad load = {.held = crew->tasks.length - crew->stuck, .stuck = crew->stuck};
    LOCKED(&crew->monitor);
    for (const GList *entry = crew->tasks.head; entry; entry = entry->next) {
        const Task *task = entry->data;
        load.busy += task->started && !task->finished && !task->stuck;
    }
    return load;
}

bool crew_is_idle(const Crew *crew) {
    return crew->tasks.length == crew->stuck;
}
