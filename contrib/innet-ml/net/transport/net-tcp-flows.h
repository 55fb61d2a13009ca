// SPDX-License-Identifier: GPL-2.0-only

#ifndef INNET_NET_TCP_FLOWS_H
#define INNET_NET_TCP_FLOWS_H

#include "net-flow.h"

#include "ns3/ptr.h"

namespace ns3
{
class Address;
class Node;
class Socket;
} // namespace ns3

namespace ns3::innet
{

/**
 * Runs flows over ns-3's TCP, a connection each, on nodes that have the Internet stack.
 *
 * ns-3's defaults suit slow, long links. Each of these that the user has left alone is replaced:
 * segments fill the MTU, buffers are 4 MiB, the least retransmission timeout is 10 ms, a SYN is
 * sent again after 100 ms, data is sent again up to 15 times, and an ACK is delayed for 1 ms at
 * most.
 *
 * ns-3 sends an unanswered FIN for ever, so give the simulator a time to stop at.
 */
class TcpFlows
{
  public:
    /// @param log the flows, which must outlive this object, as this must outlive the simulation
    explicit TcpFlows(FlowLog& log);
    ~TcpFlows();
    TcpFlows(const TcpFlows&) = delete;
    TcpFlows& operator=(const TcpFlows&) = delete;

    /// Receives the flows that are sent to @p port of @p node.
    void Listen(const Ptr<Node>& node, uint16_t port);
    /// Begins to send flow @p id, whose start time has come, from @p node to @p destinationIp.
    void Start(uint32_t id, const Ptr<Node>& node, uint32_t destinationIp);

  private:
    /// The source of a flow.
    struct Sender
    {
        Ptr<Socket> socket; ///< its connection
        uint64_t unsent;    ///< bytes that the socket has yet to take
    };

    /// @return a socket with the settings above
    static Ptr<Socket> MakeSocket(const Ptr<Node>& node);
    /// Gives @p socket as much of flow @p id as it has @p room for.
    void Fill(uint32_t id, Ptr<Socket> socket, uint32_t room);
    /// Takes a new connection from @p peer.
    void Accept(Ptr<Socket> socket, const Address& peer);
    /// Reads what has arrived of flow @p id, and closes the connection after the last byte.
    void Drain(uint32_t id, Ptr<Socket> socket);

    FlowLog& m_log;                                                   ///< the flows
    std::map<std::pair<uint32_t, uint16_t>, Ptr<Socket>> m_listeners; ///< by node and port
    std::map<std::pair<uint32_t, uint16_t>, uint32_t> m_connecting;   ///< source address to flow
    std::map<uint32_t, Sender> m_senders;                             ///< of the unfinished flows
};

} // namespace ns3::innet

#endif // INNET_NET_TCP_FLOWS_H
