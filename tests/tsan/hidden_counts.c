// ThreadSanitizer sees what Debian's libraries ask of the C library, but not their atomic reference counts,
// so it takes the last holder's `free` for a race. `make tsan` links this into every program. A suppression
// would do instead, but would hide each race of ours that has the same function anywhere in a stack.
#include <bson/bson.h>
#include <dlfcn.h>
#include <execinfo.h>
#include <glib.h>
#include <sched.h>
#include <stdatomic.h>

void tsan_acquire(void *address) __asm__("__tsan_acquire");
void tsan_release(void *address) __asm__("__tsan_release");
void tsan_look_away(const char *file, int line) __asm__("AnnotateIgnoreWritesBegin");
void tsan_look_again(const char *file, int line) __asm__("AnnotateIgnoreWritesEnd");

void real_bytes_unref(GBytes *bytes) __asm__("__real_g_bytes_unref");
void seen_bytes_unref(GBytes *bytes) __asm__("__wrap_g_bytes_unref");

// The turns keep what we tell in the order of the real decrements. They are relaxed, as a lock that
// ThreadSanitizer knew would order all threads and so hide races.
void seen_bytes_unref(GBytes *bytes) {
    static atomic_bool taken;
    static thread_local int depth;
    if (!bytes) {
        return;
    }
    if (depth++ == 0) {
        while (atomic_exchange_explicit(&taken, true, memory_order_relaxed)) {
            sched_yield();
        }
    }
    tsan_acquire(bytes);
    tsan_release(bytes);
    real_bytes_unref(bytes);
    if (--depth == 0) {
        atomic_store_explicit(&taken, false, memory_order_relaxed);
    }
}

static const struct link_map *library_of(void *code) {
    struct dl_find_object found;
    return _dl_find_object(code, &found) == 0 ? found.dlfo_link_map : nullptr;
}

static const struct link_map *driver;

static bool is_called_by_driver() {
    // This file's frames, libbson's, and their caller's.
    void *frames[5];
    int count = backtrace(frames, G_N_ELEMENTS(frames));
    for (int index = 0; index < count; index++) {
        if (library_of(frames[index]) == driver) {
            return true;
        }
    }
    return false;
}

// The driver counts who uses its picture of the cluster, in functions that cannot be wrapped. What it frees
// goes unchecked; what we free through libbson does not.
static void free_for_libbson(void *memory) {
    if (memory && is_called_by_driver()) {
        tsan_look_away(__FILE__, __LINE__);
        free(memory);
        tsan_look_again(__FILE__, __LINE__);
    } else {
        free(memory);
    }
}

[[gnu::constructor]] static void take_over_freeing() {
    driver = library_of(dlsym(RTLD_DEFAULT, "mongoc_init"));
    bson_mem_set_vtable(&(bson_mem_vtable_t){.malloc = malloc,
                                             .calloc = calloc,
                                             .realloc = realloc,
                                             .free = free_for_libbson,
                                             .aligned_alloc = aligned_alloc});
}
