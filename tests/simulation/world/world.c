#include "tests/simulation/world/world.h"

World world;

// SplitMix64: neighbouring seeds give unrelated runs, and seeding costs nothing.
uint64_t random_bits() {
    uint64_t bits = world.chance += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
}

int64_t random_below(int64_t bound) {
    return bound > 1 ? (int64_t)(random_bits() % (uint64_t)bound) : 0;
}

bool one_in(int64_t rate) {
    return rate > 0 && random_below(rate) == 0;
}

Process *process_new(Role role) {
    static const char *const NAMES[ROLE_COUNT] = {"reader", "broker", "worker", "outside"};
    static char label[] = "the simulated database";
    unsigned number = 1;
    for (guint index = 0; index < world.processes->len; index++) {
        number += ((const Process *)world.processes->pdata[index])->role == role;
    }
    Process *process = g_new(Process, 1);
    *process = (Process){.role = role,
                         .settings = {.repository = "repository",
                                      .threads = world.scenario.threads,
                                      .lease_ms = LEASE / MILLISECOND,
                                      .memory_bytes = 256 << 20},
                         .connection = {.label = label, .patience_ms = 3 * LEASE / MILLISECOND},
                         .started_at = world.now,
                         .chunks = g_ptr_array_new()};
    g_snprintf(process->name, sizeof process->name, "%s %u", NAMES[role], number);
    g_ptr_array_add(world.processes, process);
    return process;
}

void process_destroy(Process *process) {
    g_ptr_array_unref(process->chunks);
    g_free(process);
}

void trace_line(const char *format, ...) {
    if (world.process->crashed || world.violation) {
        return;
    }
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments); // NOLINT(clang-analyzer-security.VAList): it does not know the va_start of C23.
    printf("%8.4f  %-9s  %s\n", (double)(world.now - DAWN) / SECOND, world.process->name, text);
}

void violate(const char *format, ...) {
    if (world.violation) {
        return;
    }
    va_list arguments;
    va_start(arguments, format);
    char *violation = g_strdup_vprintf(format, arguments);
    va_end(arguments); // NOLINT(clang-analyzer-security.VAList): it does not know the va_start of C23.
    TRACE("VIOLATION: %s", violation);
    world.violation = violation;
}
