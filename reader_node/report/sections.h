// The page's parts, from top to bottom, and what they share.
#pragma once

#include "reader_node/report/dossier.h"
#include "reader_node/report/page.h"

void put_summary(Page *page, const Dossier *dossier);
void put_flow(Page *page, const Dossier *dossier);
void put_throughput(Page *page, const Dossier *dossier);
bool put_partitions(Page *page, const Dossier *dossier, Error *error);
void put_executions(Page *page, const Dossier *dossier);
void put_rejects(Page *page, const Dossier *dossier);

// The stylesheet's class for the status of an instance, an execution or a step.
const char *tone_of(const Dossier *dossier, const bson_t *record);

// These write nothing if the record has no such thing.
void put_status(Page *page, const Dossier *dossier, const bson_t *record);
void put_error(Page *page, const bson_t *record);
void put_context(Page *page, const bson_t *record);
