// SPDX-License-Identifier: GPL-2.0-only

#ifndef JOB_FOOTPRINT_H
#define JOB_FOOTPRINT_H

#include "ns3/collective-estimate.h"
#include "ns3/fluid-links.h"

namespace ns3::innet
{

/// What an operation does when nothing else is under way.
struct OperationFootprint
{
    static constexpr uint32_t MANY = UINT32_MAX; ///< As a Push's source.

    /// Connections that wait for each other, such as the hops of a ring, and so keep one pace.
    struct Strand
    {
        double bytes;                ///< Of its heaviest connection.
        std::vector<LinkLoad> loads; ///< For each of those.
    };

    /// What NICs send at a link that leaves a switch.
    struct Push
    {
        DirectedLink link;   ///< Which.
        DirectedLink source; ///< The link of the one NIC, unless that is faster; or else MANY.
        double share;        ///< Of the link, if the busiest NIC sent at its full rate.
    };

    /// @return That of @p flows, with no duration.
    static OperationFootprint Make(const std::vector<CollectiveFlow>& flows,
                                   const GpuCluster& cluster);

    Picoseconds duration = 0;      ///< Above 0 if it has strands.
    std::vector<Strand> strands{}; ///< Each goes on evenly until only the latency is left.
    std::vector<Push> pushes{};    ///< No link twice.
    double cost = 0;               ///< To simulate it with packets, in bytes sent by RoCE.
    Picoseconds spare = 0;         ///< Less than the duration: what its busiest link does not need.
    Picoseconds latency = 0;       ///< The part of that in which it loads no link.
    double steps = 0;              ///< To simulate it chunk by chunk.
    double trains = 0;             ///< Of packets, if its chunks go as those.
    Picoseconds lead = 0; ///< By which a sender, with its last slices handed on, is done first.
};

} // namespace ns3::innet

#endif // JOB_FOOTPRINT_H
