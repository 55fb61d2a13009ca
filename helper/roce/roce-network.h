// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_ROCE_NETWORK_H
#define INNET_ROCE_NETWORK_H

#include "ns3/net-network.h"
#include "ns3/roce-nic.h"

namespace ns3::innet
{

class RunResults;

/// A reliable connection, on which messages go one way. Both ends last until they are closed.
struct RoceConnection
{
    RoceSender* sender = nullptr;     ///< takes the messages
    RoceReceiver* receiver = nullptr; ///< hands them over
    NodeId source = 0;                ///< the sender's host
    NodeId destination = 0;           ///< the receiver's
    uint32_t senderNumber = 0;        ///< its queue pair
    uint32_t receiverNumber = 0;      ///< likewise
};

/**
 * RoCE NICs on the hosts of a Network whose switches route IPv4. It must outlive the simulation.
 * A Fabric gives those switches PFC and ECN.
 *
 * @code
 *   RoceNetwork roce(network);
 *   const RoceConnection connection = roce.Connect(0, 1);
 *   connection.receiver->onData = [](std::vector<uint8_t> data, Picoseconds now) { ... };
 *   connection.sender->Send({1, 2, 3}, NowPicoseconds());
 * @endcode
 */
class RoceNetwork
{
  public:
    /// @param network must outlive this @param settings those of new connections
    explicit RoceNetwork(const Network& network, RoceSettings settings = {});

    /// @return the settings of new connections, which may be changed
    RoceSettings& GetSettings();

    /// @return a connection between two hosts in class @p priority; setting it up takes no time
    RoceConnection Connect(NodeId source, NodeId destination, uint32_t priority = 3);
    /// @return the settings of a connection from a port of @p rate, with its window worked out
    RoceSettings MakeSettings(uint64_t rate, Picoseconds roundTrip) const;
    /// Ends both sides of @p connection.
    void Close(const RoceConnection& connection);
    /// @return the NIC of @p host, made if it is new
    RoceNic& GetNic(NodeId host);

    /// @return the time from sending @p bytes to their arrival, alone on the best route
    Picoseconds GetIdleTime(NodeId source, NodeId destination, uint64_t bytes) const;
    /// @return likewise, to their acknowledgement
    Picoseconds GetIdleRoundTrip(NodeId source, NodeId destination, uint64_t bytes) const;

    /// @return the counters over all NICs
    RoceCounters GetCounters() const;
    /// Sets retransmissions, timeouts, naks, cnps, invalid_packets and failed_connections.
    void Report(RunResults& results) const;

  private:
    /// @return the index of the port by which @p from sends to @p to, and the addresses in @p path
    uint32_t Route(NodeId from, NodeId to, RocePath& path) const;

    const Network& m_network;                     ///< where it runs
    RoceSettings m_settings;                      ///< of new connections
    std::vector<std::unique_ptr<RoceNic>> m_nics; ///< by NodeId; null until used
    bool m_isEven = true;       ///< whether all equal-cost paths take equally long
    uint64_t m_connections = 0; ///< so far
};

} // namespace ns3::innet

#endif // INNET_ROCE_NETWORK_H
