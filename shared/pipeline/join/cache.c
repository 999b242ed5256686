#include "shared/pipeline/join/cache.h"

#include "shared/base/clock.h"
#include "shared/base/threads.h"
#include "shared/pipeline/join/memo.h"

constexpr int64_t IDLE_MS = 10'000;
// An arena can name no more than 4 GiB.
constexpr size_t SHELF_BYTES = (size_t)2 << 30;

struct Shelf {
    char *name;
    Memo memo;
    unsigned holders;
    int64_t let_go_at;
    bool retired;
};

static pthread_rwlock_t lock = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;
static GList *shelves;
static size_t total_bytes;
static bool sweeping;

static void discard(Shelf *shelf) {
    shelves = g_list_remove(shelves, shelf);
    total_bytes -= shelf->memo.arena.bytes;
    memo_release(&shelf->memo);
    g_free(shelf->name);
    g_free(shelf);
}

static void discard_unheld(int64_t since) {
    for (GList *link = shelves; link;) {
        Shelf *shelf = link->data;
        link = link->next;
        if (shelf->holders == 0 && shelf->let_go_at <= since) {
            discard(shelf);
        }
    }
}

// Runs for as long as there are shelves, since nobody tells a worker that a plan is over.
static void *sweep(void *) {
    for (bool more = true; more;) {
        g_usleep(IDLE_MS * 1000);
        pthread_rwlock_wrlock(&lock);
        discard_unheld(clock_ms() - IDLE_MS);
        more = sweeping = shelves != nullptr;
        pthread_rwlock_unlock(&lock);
    }
    return nullptr;
}

static Shelf *find_or_add(const char *name) {
    for (const GList *link = shelves; link; link = link->next) {
        Shelf *shelf = link->data;
        if (!shelf->retired && g_str_equal(shelf->name, name)) {
            return shelf;
        }
    }
    Shelf *shelf = g_new0(Shelf, 1);
    shelf->name = g_strdup(name);
    shelves = g_list_prepend(shelves, shelf);
    return shelf;
}

Shelf *shelf_hold(const char *name) {
    pthread_rwlock_wrlock(&lock);
    Shelf *shelf = find_or_add(name);
    shelf->holders++;
    if (!sweeping) {
        sweeping = true;
        pthread_detach(thread_start(sweep, nullptr));
    }
    pthread_rwlock_unlock(&lock);
    return shelf;
}

void shelf_let_go(Shelf *shelf) {
    pthread_rwlock_wrlock(&lock);
    shelf->let_go_at = clock_ms();
    if (--shelf->holders == 0 && shelf->retired) {
        discard(shelf);
    }
    pthread_rwlock_unlock(&lock);
}

Value shelf_get(const Shelf *shelf, Value key) {
    pthread_rwlock_rdlock(&lock);
    Value value = memo_get(&shelf->memo, key);
    pthread_rwlock_unlock(&lock);
    return value;
}

// Unless one is on its way out already.
static void retire_largest(Shelf *largest) {
    for (const GList *link = shelves; link; link = link->next) {
        Shelf *shelf = link->data;
        if (shelf->retired) {
            return;
        }
        largest = shelf->memo.arena.bytes > largest->memo.arena.bytes ? shelf : largest;
    }
    largest->retired = true;
}

static bool make_room(Shelf *shelf, size_t size, size_t most_bytes) {
    if (size > most_bytes) {
        return false;
    }
    if (total_bytes + size > most_bytes) {
        discard_unheld(INT64_MAX);
    }
    if (total_bytes + size > most_bytes || shelf->memo.arena.bytes > SHELF_BYTES) {
        retire_largest(shelf);
        return false;
    }
    return true;
}

bool shelf_put(Shelf *shelf, Value key, Value value, size_t most_bytes) {
    pthread_rwlock_wrlock(&lock);
    bool shelved = !value_missing(memo_get(&shelf->memo, key));
    if (!shelved && !shelf->retired && make_room(shelf, (size_t)key.size + value.size, most_bytes)) {
        total_bytes -= shelf->memo.arena.bytes;
        memo_put(&shelf->memo, key, value);
        total_bytes += shelf->memo.arena.bytes;
        shelved = true;
    }
    pthread_rwlock_unlock(&lock);
    return shelved;
}
