// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_DDOS_TRAFFIC_H
#define INNET_DDOS_TRAFFIC_H

#include "ddos-tree.h"

#include "ns3/net-network.h"
#include "ns3/net-port.h"
#include "ns3/random-variable-stream.h"
#include "ns3/socket.h"

namespace ns3::innet
{

/// Bytes since the start of the run.
struct DdosTotals
{
    uint64_t offered = 0;    ///< Payload that users had to send.
    uint64_t delivered = 0;  ///< Payload that reached the victim's application.
    uint64_t attackSent = 0; ///< On the wire, from attackers.
    uint64_t junk = 0;       ///< On the victim's link, from attackers.
    uint64_t received = 0;   ///< On the victim's link, from anyone.

    /// @return what has been added since @p earlier
    DdosTotals operator-(const DdosTotals& earlier) const;

    /// @return delivered over offered; 1 if nothing was offered
    double GetGoodput() const;
};

/**
 * The sources and the victim. Users send at a steady mean rate, by UDP or by ns-3's TCP, and what
 * their socket has no room for is lost. The victim tells useful packets from junk, and reports to
 * the guards, in packets, just before each step ends.
 */
class DdosTraffic : private FrameReceiver
{
  public:
    /// Starts all hosts. The arguments must outlive it. It uses random stream @p stream.
    DdosTraffic(const Network& network,
                const DdosTree& tree,
                const DdosOptions& options,
                int64_t stream);
    DdosTraffic(const DdosTraffic&) = delete;
    DdosTraffic& operator=(const DdosTraffic&) = delete;

    /// @return the bytes so far
    const DdosTotals& GetTotals() const;

  private:
    /// A source at work.
    struct Sender
    {
        DdosSource source;        ///< What it does.
        FramePort* port;          ///< Its link.
        Ptr<Socket> socket;       ///< For TCP.
        Picoseconds phase = 0;    ///< Of an attacker's changes of address.
        uint32_t room = 0;        ///< In the socket's buffer, after the last write.
        Picoseconds progress = 0; ///< When the connection was last seen to work.
    };

    /// Sends a packet of @p sender, if it is its time, and arranges for the next.
    void Send(Sender& sender);
    /// Sends a datagram of @p payloadBytes from @p address.
    void SendUdp(const Sender& sender, uint32_t address, uint32_t payloadBytes) const;
    /// Writes a segment, to a new connection if the old one has stalled.
    void SendTcp(Sender& sender) const;
    /// @return a TCP socket on @p node, with timers in proportion to the step
    Ptr<Socket> MakeSocket(NodeId node) const;
    /// Takes a user's connection at the victim.
    void Accept(Ptr<Socket> socket, const Address& peer);
    /// Reads what has arrived on one.
    void Drain(Ptr<Socket> socket);
    /// Counts a frame on the victim's link.
    void ReceiveFrame(Frame frame, uint32_t port, Picoseconds now) override;
    /// Sends the reports on the last step, now and in each step.
    void Report();
    /// Sends @p guard the @p credit of @p source, with the figures of @p step.
    void SendReport(uint32_t guard, uint32_t source, int64_t credit, const DdosTotals& step);

    const Network& m_network;              ///< Made from the tree.
    const DdosTree& m_tree;                ///< Who is where.
    const DdosOptions& m_options;          ///< Rates and times.
    const TopologyNode& m_victim;          ///< Its addresses.
    FramePort& m_victimPort;               ///< Its link.
    Ptr<UniformRandomVariable> m_random;   ///< Spaces packets.
    std::vector<Sender> m_senders;         ///< By source.
    Ptr<Socket> m_listener;                ///< At the victim.
    std::map<uint32_t, int64_t> m_credits; ///< By source address, since the last report.
    DdosTotals m_totals;                   ///< So far.
    DdosTotals m_reported;                 ///< At the last report.
};

} // namespace ns3::innet

#endif // INNET_DDOS_TRAFFIC_H
