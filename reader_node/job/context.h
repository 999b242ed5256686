// What a value in a step means to MongoDB, which decides how a placeholder there is kept from being more
// than data.
#pragma once

typedef enum {
    CONTEXT_STEP,
    CONTEXT_NAME,
    CONTEXT_READ,
    CONTEXT_PARTITION,
    CONTEXT_WRITE,
    CONTEXT_TEXT,
    CONTEXT_DATA,
    CONTEXT_QUERY,
    CONTEXT_SCHEMA,
    CONTEXT_PATTERN,
    CONTEXT_STAGES,
    CONTEXT_FIELD_NAMES,
    CONTEXT_EXPRESSION,
    CONTEXT_REGEX_ARGUMENTS,
    CONTEXT_PATTERN_EXPRESSION,
    CONTEXT_CODE,
    CONTEXT_TASK,
    CONTEXT_COMMAND,
    CONTEXT_UPDATE,        // a document of update operators, or a list of stages
    CONTEXT_SERVER_STAGES, // within a command, where any of the server's stages may stand
    CONTEXT_FACETS,
} Context;

// The context of the value under a key.
Context context_under(Context outer, const char *key);

// The context of the entries of a list that stands there.
Context context_of_list(Context outer);

// The context of the text within an Extended JSON wrapper.
Context context_within_wrapper(Context outer, const char *wrapper_key);

bool context_is_text(Context context);
bool context_is_expression(Context context);
bool context_is_pattern(Context context);

// Why no placeholder may stand there, or nullptr if one may.
const char *context_refusal(Context context);
