// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_RAIL_RUN_H
#define INNET_RAIL_RUN_H

#include "rail-recipe.h"

#include <deque>
#include <functional>

namespace ns3::innet
{

/**
 * One AllReduce on rails under way. In each node and for each rail, a lane sums one slice after
 * another at the rail's head, and spreads each to the members when the rail has reduced it. A class
 * that derives from this gives the rails.
 *
 * It must last until its nodes have finished.
 */
class RailRun : protected FluidLinks::Listener
{
  public:
    /// @param links Has the NVLinks, and the clock. Call this object only at its time.
    RailRun(const RailRecipe& recipe, FluidLinks& links);

    /// Launches one member of a node. The node's lanes begin when all have been.
    void Enter(uint32_t node);

  protected:
    /// What a timer or a flow ends.
    enum Event : uint8_t
    {
        LAUNCHED,  ///< Of a node.
        PULLED,    ///< Of a lane, as are the next three.
        SUMMED,    ///< The slice that was pulled is at the NIC.
        SPREAD,    ///< A slice has left the head.
        DELIVERED, ///< It has reached the members.
        SENT,      ///< Of a rail, for a derived class.
        REDUCED,   ///< Likewise.
        EVENTS
    };

    /// Hears that a lane's first @p slices are summed.
    virtual void OnSummed(uint32_t node, uint32_t rail, uint32_t slices) = 0;

    /// Hears that a slice of the result has reached a node's members.
    virtual void OnDelivered(uint32_t /* node */, uint32_t /* rail */, uint32_t /* slice */)
    {
    }

    /// Hears that all have.
    virtual void OnFinished(uint32_t node) = 0;

    /// Says that the rail has reduced a lane's first @p slices.
    void SetReduced(uint32_t node, uint32_t rail, uint32_t slices);

    void Notify(uint32_t what) override;

    const RailRecipe m_recipe; ///< What is done.
    FluidLinks& m_links;       ///< As given.

  private:
    /// The slices that have passed each step, of one node and rail.
    struct Lane
    {
        std::vector<LinkLoad> pull;   ///< Of the way to the head.
        std::vector<LinkLoad> spread; ///< Of the way back.
        uint32_t pulled = 0;          ///< Over NVLink.
        uint32_t summed = 0;          ///< And handed to the NIC.
        uint32_t reduced = 0;         ///< By the rail.
        uint32_t begun = 0;           ///< To be spread.
        uint32_t spreadOut = 0;       ///< Of those.
        uint32_t delivered = 0;       ///< Of those.
    };

    void Launch(uint32_t node);
    void Move(uint32_t lane, const std::vector<LinkLoad>& loads, uint32_t slice, Event event);
    void TrySpread(uint32_t lane);

    uint32_t m_rails;                ///< Of the layout.
    std::vector<Lane> m_lanes;       ///< By node, then rail.
    std::vector<uint32_t> m_entered; ///< By node: members that have been launched.
    std::vector<uint32_t> m_left;    ///< By node: slices that have not been delivered.
};

/// The same with no packets: each rail is a flow over its links, as far as slices and slots allow.
class FluidRailRun : public RailRun
{
  public:
    /**
     * @param nodes Those that will enter. Others are taken to keep pace with them.
     * @param onFinished Called with each of them.
     */
    FluidRailRun(const RailRecipe& recipe,
                 FluidLinks& links,
                 std::vector<uint32_t> nodes,
                 std::function<void(uint32_t)> onFinished);

  private:
    /// Where a rail is.
    struct Stream
    {
        std::vector<uint32_t> summed; ///< By slice: the nodes that have it.
        std::vector<double> readyAt;  ///< When all had it.
        double pacedEnd = 0;  ///< When the packets so far would have left if no link were shared.
        double startedAt = 0; ///< When the latest batch began to leave.
        double pacedSeconds = 0;        ///< What that takes if no link is shared.
        uint32_t ready = 0;             ///< Slices that all have.
        uint32_t sent = 0;              ///< Slices whose last packet has left, or is leaving.
        uint64_t packets = 0;           ///< Likewise.
        bool busy = false;              ///< Whether some are leaving.
        std::deque<uint32_t> returning; ///< For each batch whose results are due: `sent` after it.
    };

    void OnSummed(uint32_t node, uint32_t rail, uint32_t slices) override;
    void OnFinished(uint32_t node) override;
    void Notify(uint32_t what) override;
    void TrySend(uint32_t rail);

    std::vector<uint32_t> m_nodes;              ///< As given.
    std::function<void(uint32_t)> m_onFinished; ///< Likewise.
    std::vector<Stream> m_streams;              ///< By rail.
};

/// @return The seconds that @p recipe takes on idle @p links, if all members enter at once.
double TimeRails(const RailRecipe& recipe, FluidLinks& links);

} // namespace ns3::innet

#endif // INNET_RAIL_RUN_H
