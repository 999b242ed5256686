// Runs `chunkline verify`, and reads what it lists.
#pragma once

#include "tests/support/copying.h"

// Waits for the exit code. The further arguments are the command's.
#define verify(fixture, job, code, ...)                                                                      \
    exited(start_chunkline(fixture, "verify", job __VA_OPT__(, ) __VA_ARGS__), code)

// The process has printed exactly these lines, in this order. They are as for json(), with commas between
// them, and without their `step`.
void assert_findings(Process *process, const char *lines);

// The job is found equal, and nothing is printed.
Process *assert_verified(Fixture *fixture, const char *job, int results);

// It is exit 2, nothing is printed, and a step cannot be judged for a reason with this part.
void assert_unjudged(Fixture *fixture, const char *job, const char *part);

void remove_documents(Fixture *fixture, const char *collection, const char *filter);

// `change` is an update's operators, or a whole document, without the outer braces.
void change_document(Fixture *fixture, const char *collection, const char *filter, const char *change);
