// What `chunkline report` prints, read by a parser.
#pragma once

#include "tests/support/fixture.h"

typedef struct {
    const char *html;
    const char *text; // as it reads, with one space for each run of white space and between blocks
} ReportPage;

// The command succeeds, and its page is well formed, has only harmless elements and attributes, and has a
// policy that admits its stylesheet alone.
ReportPage report_page(Fixture *fixture, const char *instance);
