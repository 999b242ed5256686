// One self-contained HTML page about an instance.
#pragma once

#include "reader_node/repository/execution.h"

// `visit` is as execution_visit gives it. Nothing is written to the repository. The caller frees the page.
char *report_write(const Execution *visit, Error *error);
