// The interface of a Chunkline plugin: a shared library NAME.so that defines `chunkline_plugin`, for the
// stage `plugin: NAME`. It suits C99 and later, and C++. Documents are raw BSON.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

// It changes whenever a plugin has to be built again.
#define CHUNKLINE_PLUGIN_ABI 1

// All that it points to is valid only during `process`.
typedef struct ChunklineCall ChunklineCall;
struct ChunklineCall {
    const uint8_t *item;
    size_t item_size;
    const uint8_t *params; // the job's parameters, as one document
    size_t params_size;

    // Hands on a result, whose bytes are the plugin's again afterwards. After false, `process` should return.
    bool (*emit)(ChunklineCall *call, const uint8_t *document, size_t size);

    // Fails the item, with all its results. The message is UTF-8, and is copied.
    void (*reject)(ChunklineCall *call, const char *message);
};

typedef struct {
    uint32_t abi; // CHUNKLINE_PLUGIN_ABI; the first member in every version

    // Makes a state that only the calling thread will use. NULL fails the step. The function may be left out.
    void *(*create)(void);

    // An item with no result is filtered out. The same item may come more than once, and must give the same
    // results each time. Several threads call this at once, each with its own state.
    void (*process)(void *state, ChunklineCall *call);

    // May be left out.
    void (*destroy)(void *state);
} ChunklinePlugin;

__attribute__((visibility("default"))) extern const ChunklinePlugin chunkline_plugin;

#ifdef __cplusplus
}
#endif
