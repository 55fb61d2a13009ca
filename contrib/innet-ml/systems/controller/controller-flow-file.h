// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_CONTROLLER_FLOW_FILE_H
#define INNET_CONTROLLER_FLOW_FILE_H

#include "controller-paths.h"

#include "ns3/innet-quantity.h"

#include <optional>
#include <string>
#include <vector>

namespace ns3::innet
{

/**
 * Turns the user's capacities and demands into whole units. A unit is a power of ten, so that
 * decimal figures of up to nine digits add up exactly: ten flows of 0.1 come to just 1.
 */
class CapacityScale
{
  public:
    /// @param largest the largest capacity of a link
    explicit CapacityScale(double largest);

    /// @return the nearest whole units; at least 1 if positive, and above any link if too large
    Capacity ToUnits(double amount) const;

  private:
    double m_unitsInOne; ///< the units that make 1
};

/// One row of a flow file.
struct ListedFlow
{
    FlowDemand flow{};                   ///< its ends and its demand
    std::optional<Picoseconds> start;    ///< column start_us
    std::optional<Picoseconds> duration; ///< column duration_us: how long it holds its path
    std::optional<uint64_t> bytes;       ///< column bytes: what it sends as packets
};

/// The most rows of a flow file.
constexpr size_t MAX_LISTED_FLOWS = 10'000'000;

/**
 * Reads `src_pod,src_edge,dst_pod,dst_edge,demand`, and the optional columns of ListedFlow.
 * Throws InputError with the line for a flow that is not in a fat tree of @p ports ports.
 */
std::vector<ListedFlow> ReadControllerFlows(const std::string& path,
                                            int32_t ports,
                                            const CapacityScale& scale);

} // namespace ns3::innet

#endif
