// Compares what the balance has sorted, key by key, by the meaning of the step's write mode.
#pragma once

#include "reader_node/verify/balance.h"

bool judgement_pass(const Subject *subject, Sorter *suspects, Findings *findings, Error *error);
