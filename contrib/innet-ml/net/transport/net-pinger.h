// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_NET_PINGER_H
#define INNET_NET_PINGER_H

#include "ns3/innet-histogram.h"
#include "ns3/innet-quantity.h"
#include "ns3/ptr.h"

namespace ns3
{
class Node;
class Socket;
} // namespace ns3

namespace ns3::innet
{

/// Sends ICMP echo requests from a node's Internet stack for as long as the simulator runs, and
/// must live as long. ns-3's own ping application has no one form across its releases.
class Pinger
{
  public:
    /// What one or more pingers have seen.
    struct Results
    {
        uint64_t sent = 0;    ///< requests
        Histogram roundTrips; ///< of the replies, in picoseconds
    };

    /**
     * @param node the sender, which has the Internet stack
     * @param destination an IPv4 address
     * @param identifier tells this pinger's replies from those of others on the node
     * @param results where to count
     */
    Pinger(const Ptr<Node>& node, uint32_t destination, uint16_t identifier, Results& results);
    ~Pinger();
    Pinger(const Pinger&) = delete;
    Pinger& operator=(const Pinger&) = delete;

    /// Sends a request at @p start, and another after each @p interval.
    void Start(Picoseconds start, Picoseconds interval);

  private:
    /// Sends a request now.
    void SendRequest();
    /// Reads the replies that @p socket has.
    void ReadReplies(Ptr<Socket> socket);

    Ptr<Socket> m_socket;    ///< raw, for ICMP
    uint16_t m_identifier;   ///< in each request
    uint16_t m_sequence = 0; ///< of the next request
    uint16_t m_expected = 0; ///< one past the last reply, so that duplicates count once
    Results& m_results;      ///< where to count
};

} // namespace ns3::innet

#endif // INNET_NET_PINGER_H
