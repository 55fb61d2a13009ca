// SPDX-License-Identifier: GPL-2.0-only

#ifndef LAYER_MICRO_BATCHES_H
#define LAYER_MICRO_BATCHES_H

#include "layer-workload.h"

namespace ns3::innet
{

/**
 * Sets the head and the tail of @p stage. A file does not mark its micro-batches, so they are the
 * longest run of rows that repeats @p count times, with the same names and collectives.
 * Throws InputError if there is none.
 */
void FindMicroBatches(LayerStage& stage, uint32_t count);

} // namespace ns3::innet

#endif // LAYER_MICRO_BATCHES_H
