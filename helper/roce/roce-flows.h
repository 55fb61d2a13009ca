// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_ROCE_FLOWS_H
#define INNET_ROCE_FLOWS_H

#include "roce-network.h"

#include "ns3/net-bulletin.h"
#include "ns3/net-flow.h"

namespace ns3::innet
{

class RunRecord;

/// Runs flows over RoCE, each on a connection of its own. It must outlive the simulation.
class RoceFlows
{
  public:
    /// @param network where they run @param settings of their connections @param log gets them
    RoceFlows(const Network& network, RoceSettings settings, FlowLog& log);

    /// Schedules @p flow. Its port and rate are not read. @return its number in the log
    uint32_t Add(const Flow& flow);

    /// Starts flow @p id, which is Flow::HELD, at @p start. The simulation must not be split.
    void Release(uint32_t id, Picoseconds start);

    /// Called when a flow's last byte has been acknowledged, with its number and the time.
    std::function<void(uint32_t, Picoseconds)> onAcknowledged;

    /// @return the NICs
    RoceNetwork& GetNetwork();

    /// Sets the NICs' metrics and those of slowdown, and writes slowdown.csv and its summary by
    /// size.
    void Report(RunRecord& run) const;

  private:
    /// Connects flow @p id, whose start has come.
    void Start(uint32_t id);
    /// Takes a post of m_endings.
    void End(std::string_view post);

    const Network& m_network;                       ///< where they run
    RoceNetwork m_roce;                             ///< the NICs
    FlowLog& m_log;                                 ///< the flows
    std::map<uint32_t, Picoseconds> m_acknowledged; ///< when each was, to its end
    Bulletin m_endings;                             ///< of senders that are done or have failed
};

} // namespace ns3::innet

#endif // INNET_ROCE_FLOWS_H
