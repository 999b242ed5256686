#include "reader_node/command/command.h"

const char *invocation_value(const Invocation *invocation, const char *flag) {
    const char *value = nullptr;
    for (const char *const *given = invocation->flags; *given; given++) {
        value = g_str_has_prefix(*given, flag) ? *given + strlen(flag) : value;
    }
    return value;
}
