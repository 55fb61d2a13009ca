// SPDX-License-Identifier: GPL-2.0-only

#ifndef LAYER_SCHEDULE_H
#define LAYER_SCHEDULE_H

#include "layer-layout.h"

#include "ns3/workload-builder.h"

namespace ns3::innet
{

/// What each rank of a stage does.
struct StageGraph
{
    WorkloadGraph graph;            ///< The same for all.
    std::vector<GroupShape> shapes; ///< By WorkloadNode::group.
    uint64_t aloneBytes = 0;        ///< Of collectives whose group is one rank, and so not in it.
};

/// @param bucketBytes Gradients wait until they make this much together.
StageGraph ScheduleStage(const LayerWorkload& layers,
                         const LayerLayout& layout,
                         uint32_t stage,
                         uint64_t bucketBytes,
                         NameTable& names);

} // namespace ns3::innet

#endif // LAYER_SCHEDULE_H
