// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_CONTROLLER_DESIGN_H
#define INNET_CONTROLLER_DESIGN_H

#include "flow-scheduler.h"

#include "ns3/innet-document.h"

#include <optional>

namespace ns3::innet
{

/// A scheduling problem, as the section "controller" of design.json holds it for exporters.
struct ControllerDesign
{
    /// The most flows that are described; a longer workload is cut off there.
    static constexpr size_t MAX_FLOWS = 100'000;

    /// The largest batch.
    static constexpr uint32_t MAX_BATCH = 1 << 20;

    int32_t ports = 2;                                   ///< of each switch
    uint32_t batch = 1;                                  ///< flows answered together
    PlacementPolicy policy = PlacementPolicy::WORST_FIT; ///< how paths are chosen
    Capacity capacity = 1;                               ///< of every link, or the random bound
    std::optional<uint64_t> capacitySeed;                ///< if the capacities are random
    std::vector<FlowDemand> flows;                       ///< in the order scheduled

    /// @return the design in @p section; throws InputError, naming the key, if it is not one
    static ControllerDesign Read(const Document& section);

    /// @return the section
    Document Describe() const;

    /// @return the links as they are before the first flow
    FlowScheduler MakeLinks() const;
};

} // namespace ns3::innet

#endif
