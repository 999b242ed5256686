// What libFuzzer calls. FUZZ_TARGET names the target, whose seeds are written into FUZZ_CORPUS; without it,
// the program lists the targets.
#include "tests/fuzz/engine/mutator.h"
#include "tests/fuzz/target.h"

int LLVMFuzzerInitialize(int *, char ***);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed);

static const FuzzTarget *chosen;

static void write_seeds(const char *folder) {
    g_autoptr(GPtrArray) seeds = target_seeds(chosen);
    for (guint index = 0; index < seeds->len; index++) {
        g_autofree char *path = g_strdup_printf("%s/seed-%u", folder, index);
        size_t size = 0;
        const char *data = g_bytes_get_data(seeds->pdata[index], &size);
        REQUIRE(g_file_set_contents_full(path, data, (gssize)size, G_FILE_SET_CONTENTS_NONE, 0644, nullptr));
    }
}

int LLVMFuzzerInitialize(int *, char ***) {
    const char *name = g_getenv("FUZZ_TARGET");
    for (const FuzzTarget *const *target = FUZZ_TARGETS; *target; target++) {
        chosen = g_strcmp0(name, (*target)->name) == 0 ? *target : chosen;
    }
    if (!chosen) {
        for (const FuzzTarget *const *target = FUZZ_TARGETS; *target; target++) {
            puts((*target)->name);
        }
        exit(name ? EXIT_FAILURE : EXIT_SUCCESS);
    }
    // GLib only warns of a bad argument.
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    if (g_getenv("FUZZ_CORPUS")) {
        write_seeds(g_getenv("FUZZ_CORPUS"));
    }
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    g_autoptr(GBytes) input = g_bytes_new_static(data, size);
    chosen->run(input);
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t room, unsigned seed) {
    size_t mutated = chosen->takes_bson && seed % 8 != 0 ? mutate_document(data, size, room, seed) : 0;
    return mutated ? mutated : LLVMFuzzerMutate(data, size, room);
}
