// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_RAIL_PLANE_H
#define INNET_RAIL_PLANE_H

#include "ns3/allreduce-design.h"
#include "ns3/allreduce-job.h"
#include "ns3/cluster-options.h"
#include "ns3/rail-layout.h"

#include <deque>

namespace ns3::innet
{

/// What the user says of a scheme on rails.
struct RailOptions
{
    AllReduceOptions scheme;       ///< Its name, its slots and its own flags.
    std::optional<uint32_t> chunk; ///< By default, the scheme's best.
    std::optional<uint32_t> pipes; ///< Likewise.
};

/// Rails whose trees share switches, as the jobs of one scheme. Each plane numbers its own jobs and
/// shares out its own switches' memory.
struct RailPlane
{
    AllReducePlan plan;                            ///< With a job for each rail.
    std::vector<Rail*> rails;                      ///< By job.
    std::vector<NodeId> switches;                  ///< Of their trees.
    std::shared_ptr<const AllReduceDesign> design; ///< Their program.
    std::deque<AllReduceJob> jobs;                 ///< In packet mode.
    std::vector<pisa::Violation>
        missingPorts; ///< In fast mode: of the first switch that has too many.
};

/// Finds a tree for each rail of @p layouts, and sorts them into planes.
std::deque<RailPlane> MakeRailPlanes(const ClusterSite& site,
                                     const RailOptions& options,
                                     const std::vector<RailLayout*>& layouts);

} // namespace ns3::innet

#endif // INNET_RAIL_PLANE_H
