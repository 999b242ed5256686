#include "reader_node/command/workers.h"

#include "shared/mongo/store.h"
#include "shared/wire/roll_call.h"

constexpr int64_t PATIENCE_MS = 2000;

// Without CHUNKLINE_BROKER it is usual that there is none.
static bson_t *ask_broker(const Settings *settings) {
    g_autoptr(RollCall) call = roll_call_new(settings, &(Error){});
    bson_t *workers = call ? roll_call_ask(call, PATIENCE_MS) : nullptr;
    if (!workers && settings->broker) {
        LOG_WARNING_EVENT("broker.silent", nullptr, nullptr,
                          "the broker at %s does not answer, so workers may be missing from the list; check "
                          "that it runs, with this release and the same CHUNKLINE_SECRET",
                          settings->broker);
    }
    return workers ? workers : bson_new();
}

static int by_text(const void *left, const void *right, void *) {
    return strcmp(left, right);
}

static void add_all(GTree *sorted, Value workers) {
    FOR_EACH_FIELD (worker, workers) {
        const char *host = value_text(value_field(worker.value, "host"));
        const char *id = value_text(value_field(worker.value, "id"));
        if (host && id) {
            int64_t pid = value_integer(value_field(worker.value, "pid"));
            g_tree_insert(sorted, g_strdup_printf("%s %20" PRId64 " %s", host, pid, id),
                          (void *)worker.value.data);
        }
    }
}

bson_t *workers_gather(const Settings *settings, Value rosters) {
    g_autoptr(GTree) sorted = g_tree_new_full(by_text, nullptr, g_free, nullptr);
    FOR_EACH_FIELD (roster, rosters) {
        add_all(sorted, roster.value);
    }
    // The broker's own word is the newest, so it comes last.
    g_autoptr(bson_t) answer = ask_broker(settings);
    add_all(sorted, value_of_bson(answer));
    bson_t *workers = bson_new();
    uint32_t count = 0;
    for (GTreeNode *node = g_tree_node_first(sorted); node; node = g_tree_node_next(node)) {
        array_push(workers, count++, value_to_bson(value_document(g_tree_node_value(node))));
    }
    return workers;
}

bson_t *workers_add_to(Value instance, Value rosters) {
    const char *id = value_text(value_field(instance, "instance"));
    g_autoptr(bson_t) none = bson_new();
    Value workers = value_field(rosters, id ? id : "");
    bson_t *view = value_to_bson(instance);
    if (value_missing(workers)) {
        BSON_APPEND_ARRAY(view, "workers", none);
    } else {
        value_append_to(view, "workers", workers);
    }
    return view;
}
