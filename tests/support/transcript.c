#include "tests/support/transcript.h"

static const char *const NAMES[MESSAGE_TYPE_COUNT] = {
    [MESSAGE_OFFER] = "offer",   [MESSAGE_WITHDRAW] = "withdraw", [MESSAGE_GRANT] = "grant",
    [MESSAGE_WORK] = "work",     [MESSAGE_HOLDING] = "holding",   [MESSAGE_RESULT] = "result",
    [MESSAGE_RECALL] = "recall", [MESSAGE_RETURNED] = "returned", [MESSAGE_LOST] = "lost"};

static char transcript[4096];

void transcript_add(const Header *header, const char *to) {
    if (NAMES[header->type]) {
        g_autofree char *entry = g_strdup_printf(
            "%s%s %" G_GUINT64_FORMAT "%s%s%s", *transcript ? ", " : "", NAMES[header->type], header->unit,
            header->flags & UNIT_ALONE ? " alone" : "", to ? " to " : "", to ? to : "");
        g_strlcat(transcript, entry, sizeof transcript);
    }
}

const char *transcript_take(void) {
    const char *said = g_intern_string(transcript);
    *transcript = '\0';
    return said;
}
