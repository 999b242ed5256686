#include "shared/plugin/library.h"

#include <dlfcn.h>
#include <glib.h>

static bool check_file(const char *folder, const char *path, Error *error) {
    if (!g_file_test(folder, G_FILE_TEST_IS_DIR)) {
        return FAIL(error, ERROR_PERMANENT,
                    "%s is not a folder; set CHUNKLINE_PLUGINS to the one with the plugins", folder);
    }
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) ||
           FAIL(error, ERROR_PERMANENT, "there is no file %s; install the plugin for every worker", path);
}

static bool check_plugin(const ChunklinePlugin *plugin, const char *path, Error *error) {
    if (!plugin) {
        return FAIL(error, ERROR_PERMANENT,
                    "%s lacks the symbol `chunkline_plugin`; define it as chunkline_plugin.h declares it",
                    path);
    }
    if (plugin->abi != CHUNKLINE_PLUGIN_ABI) {
        return FAIL(error, ERROR_PERMANENT,
                    "%s has ABI version %u, not %d; build it again with this release's chunkline_plugin.h",
                    path, plugin->abi, CHUNKLINE_PLUGIN_ABI);
    }
    return plugin->process ||
           FAIL(error, ERROR_PERMANENT, "%s has no `process`; set it in `chunkline_plugin`", path);
}

const ChunklinePlugin *plugin_load(const char *folder, const char *name, Error *error) {
    if (!folder) {
        error_set(error, ERROR_PERMANENT, nullptr,
                  "CHUNKLINE_PLUGINS is not set; set it to the folder with %s.so for every worker", name);
        return nullptr;
    }
    g_autofree char *path = g_strdup_printf("%s/%s.so", folder, name);
    if (!check_file(folder, path, error)) {
        return nullptr;
    }
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        error_set(error, ERROR_PERMANENT, nullptr, "%s; build it for this machine with `-shared -fPIC`",
                  dlerror());
        return nullptr;
    }
    const ChunklinePlugin *plugin = dlsym(library, "chunkline_plugin");
    if (!check_plugin(plugin, path, error)) {
        // So that a mended file is read afresh.
        dlclose(library);
        return nullptr;
    }
    return plugin;
}
