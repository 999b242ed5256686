// The headers that a state machine sends, as text that a test can compare: "grant 1, lost 2".
#pragma once

#include "shared/wire/message.h"

// `to` may be nullptr. Heartbeats are left out.
void transcript_add(const Header *header, const char *to);

// Checks what was added since the last such call.
#define assert_said(expected) assert_string_equal(transcript_take(), expected)

const char *transcript_take(void);
