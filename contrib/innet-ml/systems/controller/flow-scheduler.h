// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_FLOW_SCHEDULER_H
#define INNET_FLOW_SCHEDULER_H

#include "controller-paths.h"
#include "tuned-worst-fit.h"

#include <vector>

namespace ns3::innet
{

/// How a flow's path is chosen among those with more room than its demand.
enum class PlacementPolicy
{
    WORST_FIT, ///< the one with most room; the lowest id of equals
    FIRST_FIT, ///< the lowest id
    ECMP,      ///< the one that the flow hashes to, or none
};

/// @return the path that ECMP gives a flow with this @p hash, whatever its load
int32_t HashedPath(const FlowLinks& links, uint32_t hash);

/// The answer for one flow.
struct Placement
{
    int32_t path;          ///< see FlowLinks; NO_PATH if the flow was rejected
    int32_t pathsExamined; ///< by the policy's plain algorithm, which is what a device is charged
};

/**
 * Places flows in a fat tree and keeps the residual capacity of its links. It has no notion of
 * time.
 *
 * @code
 * FlowScheduler scheduler(8, PlacementPolicy::WORST_FIT);
 * scheduler.Fill(1000);
 * FlowDemand flow{0, 0, 5, 1, 300};
 * int32_t core = scheduler.Place(flow).path;
 * scheduler.Release(flow, core);
 * @endcode
 */
class FlowScheduler
{
  public:
    /// Most ports of a switch. The matrices then take 64 MiB.
    static constexpr int32_t MAX_PORTS = 256;

    /// Starts with no capacity anywhere. Throws InputError unless @p ports is even and in range.
    FlowScheduler(int32_t ports, PlacementPolicy policy);

    /// Gives every link the same capacity.
    void Fill(Capacity capacity);

    /// Gives link i the capacity SeededDraw(seed, i, bound).
    void FillRandomly(uint64_t seed, Capacity bound);

    /// Uses @p search for worst-fit, in place of the fastest that the processor has.
    void SetSearch(const WorstFitSearch& search);

    /**
     * Chooses a path and takes the demand from its links.
     * @param flow throws InputError if it is outside the tree or its demand is negative
     * @param hash of the flow's identity; only ECMP uses it
     */
    Placement Place(const FlowDemand& flow, uint32_t hash = 0);

    /// Takes a flow's demand from a given path, whether or not it has the room.
    void Occupy(const FlowDemand& flow, int32_t path);

    /// Returns the demand of a flow that was placed on @p path.
    void Release(const FlowDemand& flow, int32_t path);

    /// Adds @p amount to one link, named by its position in GetResiduals().
    void Adjust(size_t link, Capacity amount);

    /// @return the rows that @p flow can use, to read or to set
    FlowLinks GetLinks(const FlowDemand& flow);

    /// @return all four matrices, laid out as FlowLinks describes
    const std::vector<Capacity>& GetResiduals() const;

    /// @return the ports of each switch
    int32_t GetPorts() const;

    /// @return how it chooses paths
    PlacementPolicy GetPolicy() const;

  private:
    /// Adds @p amount along a path that the caller named, after checking that it exists.
    void Add(const FlowDemand& flow, int32_t path, Capacity amount);

    int32_t m_ports;                   ///< of each switch
    PlacementPolicy m_policy;          ///< how paths are chosen
    WorstFitSearch m_search;           ///< the worst-fit implementation
    std::vector<Capacity> m_residuals; ///< the four matrices
};

} // namespace ns3::innet

#endif
