// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_NET_FLOW_H
#define INNET_NET_FLOW_H

#include "ns3/net-topology.h"

#include <functional>

namespace ns3::innet
{

/// Bytes for one host to send to another.
struct Flow
{
    static constexpr uint64_t MOST_BYTES = uint64_t{1} << 40; ///< the largest flow
    static constexpr uint64_t ENDLESS = UINT64_MAX;           ///< as bytes: it sends until its stop
    static constexpr Picoseconds LATEST_START = 86'400 * SECOND; ///< leaves the clock room to run
    static constexpr Picoseconds HELD = -1;           ///< as start: until RoceFlows::Release
    static constexpr uint32_t MOST_FLOWS = 2'000'000; ///< in a file or a generated set

    NodeId source = 0;      ///< a host
    NodeId destination = 0; ///< another host
    uint64_t bytes = 0;     ///< of payload
    Picoseconds start = 0;  ///< when the source begins
    uint16_t port = 5001;   ///< the UDP or TCP port at the destination
    uint64_t rate = 0;      ///< for UDP, a limit in bits per second on the wire; 0 for none
    std::optional<Picoseconds> stop{}; ///< when the source gives up what it has not sent
    uint32_t priority = 3;             ///< for RoCE, its class: from 0 to 7
};

/// Flows, numbered from 0, and how far each has come.
class FlowLog
{
  public:
    /// A flow and its progress.
    struct Record
    {
        Flow flow;                         ///< what was asked
        uint64_t received = 0;             ///< distinct bytes that reached the destination
        std::optional<Picoseconds> finish; ///< when the last of them did
    };

    /// Told of each delivery: the flow's number, the new bytes and the time.
    using Observer = std::function<void(uint32_t id, uint64_t bytes, Picoseconds now)>;

    /// Adds a flow. @return its number
    uint32_t Add(const Flow& flow);
    /// Gives flow @p id, which was held, its @p start.
    void SetStart(uint32_t id, Picoseconds start);
    /// Notes that @p bytes new bytes of flow @p id have arrived.
    void Deliver(uint32_t id, uint64_t bytes, Picoseconds now);
    /// Calls @p observer after each delivery.
    void SetObserver(Observer observer);
    /// @return all flows, by number
    const std::vector<Record>& GetRecords() const;

  private:
    std::vector<Record> m_records; ///< by number
    Observer m_observer;           ///< may be empty
};

} // namespace ns3::innet

#endif // INNET_NET_FLOW_H
