// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_DDOS_TRAFFIC_H
#define INNET_DDOS_TRAFFIC_H

#include "ddos-tree.h"

#include "ns3/net-headers.h"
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
 * their socket has no room for is lost. The victim answers every datagram to its port for requests,
 * whoever sent it, and reports its load to the guards, in packets, just before each step ends.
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
    /// An address that is held for a while.
    struct Lease
    {
        Picoseconds phase = 0;   ///< Of its changes.
        uint32_t address = 0;    ///< For now.
        Picoseconds expires = 0; ///< When it needs another.
    };

    /// A user at work.
    struct Sender
    {
        DdosSource source;        ///< What it does.
        Ptr<Socket> socket;       ///< For TCP.
        uint32_t room = 0;        ///< In the socket's buffer, after the last write.
        Picoseconds progress = 0; ///< When the connection was last seen to work.
        Lease lease{};            ///< For UDP.
    };

    /// One of an attacker's streams, which has one address at a time.
    struct Bot
    {
        DdosSource source;   ///< Its host, and its own rate.
        bool mimics = false; ///< Whether it sends in a mimic's bursts, or in the others.
        Lease lease{};       ///< Ends with the burst at the latest.
    };

    /// Gives @p attacker one stream for floods, and as many at a user's rate as add up to that.
    void AddBots(const DdosSource& attacker, double userRate);
    /// Sends a packet of @p sender, and arranges for the next.
    void Send(Sender& sender);
    /// Likewise, if @p bot has a part in the present burst.
    void Attack(Bot& bot);
    /// @return the address of @p lease, which is new each @p period (0 for never) and after @p end
    uint32_t Renew(Lease& lease, const DdosSource& source, Picoseconds period, Picoseconds end);
    /// @return the time until @p source's next packet, after one of @p wireBytes
    Picoseconds DrawGap(const DdosSource& source, uint32_t wireBytes) const;
    /// Sends a datagram of @p payloadBytes from @p address, as a request if it is @p answered.
    void SendUdp(const DdosSource& source,
                 uint32_t address,
                 uint32_t payloadBytes,
                 bool answered) const;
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
    /// Sends a short answer to the sender of @p request.
    void Answer(const UdpDatagram& request) const;
    /// @return what has been sent to the victim's link over what it carries, given @p step
    double MeasureLoad(const DdosTotals& step);
    /// Sends the reports on the last step, now and in each step.
    void Report();
    /// Sends @p guard the @p credit of @p source, with @p load and @p goodput.
    void SendReport(uint32_t guard, uint32_t source, int64_t credit, double load, double goodput);

    const Network& m_network;              ///< Made from the tree.
    const DdosTree& m_tree;                ///< Who is where.
    const DdosOptions& m_options;          ///< Rates and times.
    const TopologyNode& m_victim;          ///< Its addresses.
    FramePort& m_victimPort;               ///< Its link.
    Ptr<UniformRandomVariable> m_random;   ///< Spaces packets.
    std::vector<FramePort*> m_ports;       ///< By node: the link of a source.
    std::vector<Sender> m_senders;         ///< By user.
    std::vector<Bot> m_bots;               ///< Of all attackers.
    std::vector<uint64_t> m_disguises;     ///< By guard: the addresses made up so far.
    Ptr<Socket> m_listener;                ///< At the victim.
    std::map<uint32_t, int64_t> m_credits; ///< By source address, since the last report.
    DdosTotals m_totals;                   ///< So far.
    uint64_t m_frames = 0;                 ///< At the victim, since the last report.
    uint64_t m_dropped = 0;                ///< By its switch, up to the last report.
    DdosTotals m_reported;                 ///< At the last report.
};

} // namespace ns3::innet

#endif // INNET_DDOS_TRAFFIC_H
