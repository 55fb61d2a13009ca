// SPDX-License-Identifier: GPL-2.0-only

#include "net-tcp-flows.h"

#include "ns3/double.h"
#include "ns3/inet-socket-address.h"
#include "ns3/innet-clock.h"
#include "ns3/innet-error.h"
#include "ns3/innet-text.h"
#include "ns3/net-device.h"
#include "ns3/node.h"
#include "ns3/packet.h"
#include "ns3/socket.h"
#include "ns3/uinteger.h"

#include <algorithm>

namespace ns3::innet
{

namespace
{

constexpr uint32_t HEADER_BYTES = 52; ///< IPv4, and TCP with timestamps
constexpr uint32_t BUFFER_BYTES = 4 << 20;
/// ns-3's send buffer joins and splits what it is given, at a cost that grows with the size.
constexpr uint32_t WRITE_BYTES = 64 << 10;

/// Sets an attribute of @p socket, unless the user has changed its default.
void
Prefer(const Ptr<Socket>& socket, const char* attribute, const AttributeValue& value)
{
    TypeId::AttributeInformation info;
    if (socket->GetInstanceTypeId().LookupAttributeByName(attribute, &info) &&
        info.initialValue == info.originalInitialValue)
    {
        socket->SetAttribute(attribute, value);
    }
}

void
CloseToo(Ptr<Socket> socket)
{
    socket->Close();
}

std::pair<uint32_t, uint16_t>
ToKey(const Address& address)
{
    const InetSocketAddress inet = InetSocketAddress::ConvertFrom(address);
    return {inet.GetIpv4().Get(), inet.GetPort()};
}

} // namespace

TcpFlows::TcpFlows(FlowLog& log)
    : m_log(log)
{
}

TcpFlows::~TcpFlows() = default;

Ptr<Socket>
TcpFlows::MakeSocket(const Ptr<Node>& node)
{
    const auto socket = Socket::CreateSocket(node, TypeId::LookupByName("ns3::TcpSocketFactory"));
    Prefer(socket, "SegmentSize", UintegerValue(node->GetDevice(0)->GetMtu() - HEADER_BYTES));
    Prefer(socket, "SndBufSize", UintegerValue(BUFFER_BYTES));
    Prefer(socket, "RcvBufSize", UintegerValue(BUFFER_BYTES));
    Prefer(socket, "MinRto", TimeValue(MilliSeconds(10)));
    Prefer(socket, "ConnTimeout", TimeValue(MilliSeconds(100)));
    Prefer(socket, "DelAckTimeout", TimeValue(MilliSeconds(1)));
    Prefer(socket, "DataRetries", UintegerValue(15));    // as Linux
    Prefer(socket, "MaxSegLifetime", DoubleValue(0.01)); // frees ports for the next flows
    return socket;
}

void
TcpFlows::Listen(const Ptr<Node>& node, uint16_t port)
{
    Ptr<Socket>& socket = m_listeners[{node->GetId(), port}];
    if (!socket)
    {
        socket = MakeSocket(node);
        socket->Bind(InetSocketAddress(Ipv4Address::GetAny(), port));
        socket->Listen();
        socket->SetAcceptCallback(MakeNullCallback<bool, Ptr<Socket>, const Address&>(),
                                  MakeCallback(&TcpFlows::Accept, this));
    }
}

void
TcpFlows::Start(uint32_t id, const Ptr<Node>& node, uint32_t destinationIp)
{
    const Flow& flow = m_log.GetRecords()[id].flow;
    const Ptr<Socket> socket = MakeSocket(node);
    if (socket->Bind() != 0 ||
        socket->Connect(InetSocketAddress(Ipv4Address(destinationIp), flow.port)) != 0)
    {
        throw InputError(
            Concat("TCP flow ", id, " finds no free port: a host has 16,384, for the ") +
            "flows that are under way at once");
    }
    Address own;
    socket->GetSockName(own);
    m_connecting[ToKey(own)] = id;
    m_senders[id] = {socket, flow.bytes};
    socket->SetSendCallback(MakeCallback(&TcpFlows::Fill, this).Bind(id));
}

void
TcpFlows::Fill(uint32_t id, Ptr<Socket> socket, uint32_t /* room */)
{
    const auto sender = m_senders.find(id);
    const auto& stop = m_log.GetRecords()[id].flow.stop;
    if (stop && NowPicoseconds() >= *stop)
    {
        return;
    }
    while (sender != m_senders.end() && sender->second.unsent > 0)
    {
        const uint32_t room = std::min(socket->GetTxAvailable(), WRITE_BYTES);
        const auto piece = static_cast<uint32_t>(std::min<uint64_t>(sender->second.unsent, room));
        if (piece == 0 || socket->Send(Create<Packet>(piece)) < 0)
        {
            return;
        }
        sender->second.unsent -= piece;
    }
}

void
TcpFlows::Accept(Ptr<Socket> socket, const Address& peer)
{
    if (const auto flow = m_connecting.extract(ToKey(peer)))
    {
        socket->SetRecvCallback(MakeCallback(&TcpFlows::Drain, this).Bind(flow.mapped()));
    }
    socket->SetCloseCallbacks(MakeCallback(&CloseToo), MakeNullCallback<void, Ptr<Socket>>());
}

void
TcpFlows::Drain(uint32_t id, Ptr<Socket> socket)
{
    for (auto packet = socket->Recv(); packet && packet->GetSize() > 0; packet = socket->Recv())
    {
        m_log.Deliver(id, packet->GetSize(), NowPicoseconds());
    }
    // Not before now: ns-3 can reset a closing connection whose segments are reordered.
    if (m_log.GetRecords()[id].finish && m_senders.count(id) != 0)
    {
        m_senders.extract(id).mapped().socket->Close();
    }
}

} // namespace ns3::innet
