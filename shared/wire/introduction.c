#include "shared/wire/introduction.h"

#include "shared/base/clock.h"
#include "shared/node/startup.h"
#include "shared/value/well_formed.h"

bson_t *introduction_to_bson(const Introduction *introduction) {
    g_autofree char *host = g_utf8_make_valid(introduction->host, -1);
    g_autofree char *version = g_utf8_make_valid(introduction->version, -1);
    return BCON_NEW("host", BCON_UTF8(host), "pid", BCON_INT64(introduction->pid), "version",
                    BCON_UTF8(version), "started_at", BCON_DATE_TIME(introduction->started_at));
}

GBytes *introduction_encode_own() {
    Introduction own = {.version = CHUNKLINE_VERSION, .pid = getpid(), .started_at = wall_clock_ms()};
    g_strlcpy(own.host, g_get_host_name(), sizeof own.host);
    g_autoptr(bson_t) fields = introduction_to_bson(&own);
    return g_bytes_new(bson_get_data(fields), fields->len);
}

static void copy_text(char *copy, size_t size, Value value) {
    const char *text = value_text(value);
    g_strlcpy(copy, text ? text : "", size);
}

Introduction introduction_decode(GBytes *body) {
    Value fields = document_in(body);
    Introduction introduction = {.pid = value_integer(value_field(fields, "pid")),
                                 .started_at = value_integer(value_field(fields, "started_at"))};
    copy_text(introduction.host, sizeof introduction.host, value_field(fields, "host"));
    copy_text(introduction.version, sizeof introduction.version, value_field(fields, "version"));
    return introduction;
}
