// GLib reads the zones. It searches their transitions one by one and does not tell where they are, so those
// of the usual years are copied into a table.
#include "shared/value/zone_rules.h"

#include "shared/base/spelling.h"
#include "shared/base/threads.h"
#include "shared/value/civil.h"

#include <glib.h>
#include <stdatomic.h>

constexpr int64_t BEFORE_ANY_TRANSITION = -(INT64_C(1) << 34); // the year 1425
constexpr int64_t YEAR_2038 = 2'145'916'800;
constexpr int64_t YEAR_2100 = 4'102'444'800;

struct ZoneRules {
    char *path;
    atomic_bool loaded;
    GArray *spans;     // all until 2100, or nullptr if the file is damaged
    GTimeZone *future; // from 2038 on
};

typedef struct {
    const char *folder;
    GHashTable *zones; // by name
    const char **names;
} Catalog;

// What is no zone starts in lower case: `posix/`, `right/`, `localtime`, `zone.tab`.
static void list_zones(const Catalog *catalog, const char *prefix) {
    g_autofree char *folder = g_build_filename(catalog->folder, prefix, nullptr);
    g_autoptr(GDir) entries = g_dir_open(folder, 0, nullptr);
    for (const char *entry; entries && (entry = g_dir_read_name(entries));) {
        if (!g_ascii_isupper(*entry)) {
            continue;
        }
        g_autofree char *name = g_build_filename(prefix, entry, nullptr);
        g_autofree char *path = g_canonicalize_filename(entry, folder);
        if (g_file_test(path, G_FILE_TEST_IS_DIR)) {
            list_zones(catalog, name);
        } else {
            ZoneRules *rules = g_new0(ZoneRules, 1);
            rules->path = g_steal_pointer(&path);
            g_hash_table_insert(catalog->zones, g_steal_pointer(&name), rules);
        }
    }
}

static Catalog installed;

static void list_installed(void) {
    const char *folder = g_getenv("TZDIR");
    installed.folder = g_canonicalize_filename(folder ? folder : "/usr/share/zoneinfo", nullptr);
    installed.zones = g_hash_table_new(g_str_hash, g_str_equal);
    list_zones(&installed, "");
    installed.names = (const char **)g_hash_table_get_keys_as_array(installed.zones, nullptr);
}

static const Catalog *the_catalog(void) {
    static pthread_once_t listed = PTHREAD_ONCE_INIT;
    pthread_once(&listed, list_installed);
    return &installed;
}

static int interval_at(GTimeZone *zone, int64_t second) {
    return g_time_zone_find_interval(zone, G_TIME_TYPE_UNIVERSAL, second);
}

static ZoneSpan span_of(GTimeZone *zone, int interval, int64_t from, int64_t until) {
    return (ZoneSpan){from, until, g_time_zone_get_offset(zone, interval),
                      g_time_zone_is_dst(zone, interval)};
}

static void append_spans(GArray *spans, GTimeZone *zone, int64_t from, int64_t end) {
    while (from < end) {
        int interval = interval_at(zone, from);
        int64_t until = end;
        for (int64_t inside = from; until - inside > 1;) {
            int64_t middle = inside + ((until - inside) / 2);
            *(interval_at(zone, middle) == interval ? &inside : &until) = middle;
        }
        ZoneSpan span = span_of(zone, interval, from, until);
        g_array_append_val(spans, span);
        from = until;
    }
}

// Ireland's rule for the years past its file's table has a "daylight" offset of 0, which GLib takes for none
// given. Its clocks are Britain's.
static const char *future_path(const Catalog *catalog, const char *name, const ZoneRules *rules) {
    bool irish = g_str_equal(name, "Europe/Dublin") || g_str_equal(name, "Eire");
    const ZoneRules *british = irish ? g_hash_table_lookup(catalog->zones, "Europe/London") : nullptr;
    return british ? british->path : rules->path;
}

static void load(const Catalog *catalog, const char *name, ZoneRules *rules) {
    g_autoptr(GTimeZone) past = g_time_zone_new_identifier(rules->path);
    rules->future = g_time_zone_new_identifier(future_path(catalog, name, rules));
    if (past && rules->future) {
        rules->spans = g_array_new(false, false, sizeof(ZoneSpan));
        append_spans(rules->spans, past, BEFORE_ANY_TRANSITION, YEAR_2038);
        append_spans(rules->spans, rules->future, YEAR_2038, YEAR_2100);
        g_array_index(rules->spans, ZoneSpan, 0).from = INT64_MIN;
    }
}

const ZoneRules *zone_rules_find(const char *name, Error *error) {
    const Catalog *catalog = the_catalog();
    ZoneRules *rules = g_hash_table_lookup(catalog->zones, name);
    if (!catalog->names[0]) {
        error_set(error, ERROR_PERMANENT, nullptr, "%s has no time zones; install tzdata", catalog->folder);
        return nullptr;
    }
    if (!rules) {
        error_set(error, ERROR_ITEM, nullptr,
                  "`%.80s` is neither a time zone nor an offset such as +09:00; the nearest name is `%s`",
                  name, spelling_nearest(name, catalog->names));
        return nullptr;
    }
    if (!rules->loaded) {
        static Monitor loading = MONITOR_INIT;
        LOCKED(&loading);
        if (!rules->loaded) {
            load(catalog, name, rules);
            rules->loaded = true;
        }
    }
    if (!rules->spans) {
        error_set(error, ERROR_PERMANENT, nullptr, "cannot read the time zone in %s", rules->path);
        return nullptr;
    }
    return rules;
}

ZoneSpan zone_rules_span(const ZoneRules *rules, int64_t second) {
    if (second >= YEAR_2100) {
        // GLib stops applying a yearly rule in 2999, but the calendar repeats.
        int64_t alike = YEAR_2100 + ((second - YEAR_2100) % (DAYS_PER_400_YEARS * SECONDS_PER_DAY));
        return span_of(rules->future, interval_at(rules->future, alike), second, second + 1);
    }
    const ZoneSpan *first = &g_array_index(rules->spans, ZoneSpan, 0);
    for (guint count = rules->spans->len; count > 1; count -= count / 2) {
        first += first[count / 2].from <= second ? count / 2 : 0;
    }
    return *first;
}
