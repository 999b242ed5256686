// Fibers are kept for reuse, and switch with the compiler's own jumps: swapcontext makes a system call each
// time, and under ASan it also wipes the whole stack's shadow.
#include "tests/simulation/world/fibers.h"

#include <ucontext.h>
#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/common_interface_defs.h>
#endif

constexpr size_t STACK_BYTES = 256 << 10;
constexpr size_t MOST_FIBERS = 512;

typedef struct {
    void *jump[5];
    const void *stack;
    size_t stack_bytes;
    ucontext_t *entry; // until it has first run

    uint64_t number;
    Process *process;
    void *(*run)(void *);
    void *argument;
    const void *signal;
    int64_t wake_at;
} Fiber;

static Fiber scheduler;
static Fiber *running;
static Fiber *fibers[MOST_FIBERS]; // the first `alive` have work
static size_t alive;
static uint64_t started;

[[gnu::noinline, gnu::no_sanitize_address]] static void jump_to(Fiber *fiber) {
    if (fiber->entry) {
        setcontext(fiber->entry);
    }
    __builtin_longjmp(fiber->jump, 1);
}

static void arrive([[maybe_unused]] void *saved, [[maybe_unused]] Fiber *from) {
#ifdef __SANITIZE_ADDRESS__
    __sanitizer_finish_switch_fiber(saved, &from->stack, &from->stack_bytes);
#endif
}

// Through a pointer, so that ASan does not take it for the end of the caller's frames.
static void (*volatile const JUMP)(Fiber *fiber) = jump_to;

[[gnu::noinline]] static void change_over(Fiber *from, Fiber *to) {
    void *saved = nullptr;
#ifdef __SANITIZE_ADDRESS__
    __sanitizer_start_switch_fiber(&saved, to->stack, to->stack_bytes);
#endif
    if (!__builtin_setjmp(from->jump)) {
        JUMP(to);
    }
    arrive(saved, to);
}

static void serve() {
    Fiber *self = running;
    arrive(nullptr, &scheduler);
    g_clear_pointer(&self->entry, g_free);
    while (true) {
        self->run(self->argument);
        self->run = nullptr;
        fibers_signal(self, world.now);
        change_over(self, &scheduler);
    }
}

static Fiber *fiber_new() {
    void *stack = g_malloc(STACK_BYTES);
    ucontext_t *entry = g_new0(ucontext_t, 1);
    getcontext(entry);
    entry->uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_BYTES};
    makecontext(entry, serve, 0);
    Fiber *fiber = g_new(Fiber, 1);
    *fiber = (Fiber){.stack = stack, .stack_bytes = STACK_BYTES, .entry = entry};
    return fiber;
}

uint64_t fiber_start(Process *process, void *(*run)(void *), void *argument) {
    g_assert(alive < MOST_FIBERS);
    if (!fibers[alive]) {
        fibers[alive] = fiber_new();
    }
    Fiber *fiber = fibers[alive++];
    fiber->number = ++started;
    fiber->process = process;
    fiber->run = run;
    fiber->argument = argument;
    fiber->signal = nullptr;
    fiber->wake_at = world.now;
    return fiber->number;
}

void fiber_join(uint64_t number) {
    for (size_t index = 0; index < alive; index++) {
        if (fibers[index]->number == number) {
            fiber_wait(fibers[index], NEVER);
            return;
        }
    }
}

void fiber_wait(const void *signal, int64_t until) {
    running->signal = signal;
    running->wake_at = until;
    change_over(running, &scheduler);
}

void fiber_sleep(int64_t duration) {
    fiber_wait(nullptr, world.now + duration);
}

void fibers_signal(const void *signal, int64_t at) {
    for (size_t index = 0; index < alive; index++) {
        if (fibers[index]->signal == signal) {
            fibers[index]->wake_at = MIN(fibers[index]->wake_at, at);
        }
    }
}

bool fibers_step() {
    size_t next = 0;
    int64_t soonest = NEVER;
    int64_t ties = 0;
    for (size_t index = 0; index < alive; index++) {
        int64_t due = MAX(MAX(fibers[index]->wake_at, fibers[index]->process->frozen_until), world.now);
        if (due < soonest) {
            soonest = due;
            next = index;
            ties = 1;
        } else if (due == soonest && due != NEVER && one_in(++ties)) {
            next = index;
        }
    }
    if (soonest == NEVER) {
        return false;
    }
    running = fibers[next];
    world.now = soonest;
    world.process = running->process;
    change_over(&scheduler, running);
    if (!running->run) {
        fibers[next] = fibers[--alive];
        fibers[alive] = running;
    }
    return true;
}

size_t fibers_count() {
    return alive;
}
