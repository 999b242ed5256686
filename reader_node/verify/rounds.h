// Takes one step through the rounds of its balance: threads recompute the results while another reads the
// target.
#pragma once

#include "reader_node/verify/findings.h"
#include "reader_node/verify/subject.h"

bool rounds_run(const Subject *subject, Findings *findings, Error *error);
