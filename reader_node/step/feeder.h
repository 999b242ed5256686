// The thread that turns what remains of a plan into chunks: it streams each range, or hands it on whole. It
// holds one chunk at a time.
#pragma once

#include "reader_node/delivery/delivery.h"
#include "reader_node/step/shift.h"

typedef struct Feeder Feeder;

// `bell` is rung when there is a chunk or an error.
Feeder *feeder_new(const Shift *shift, int bell);
void feeder_destroy(Feeder *feeder);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Feeder, feeder_destroy)

// Hands over its chunk if there is room. False if it has failed.
bool feeder_hand_over(Feeder *feeder, Delivery *delivery, Error *error);

// About how many records the step's files have in all; 0 while that is not known.
int64_t feeder_estimate(const Feeder *feeder);
