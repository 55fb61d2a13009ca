// SPDX-License-Identifier: GPL-2.0-only

#include "net-endpoint.h"

#include "net-headers.h"

#include "ns3/abort.h"
#include "ns3/innet-clock.h"
#include "ns3/innet-footprint.h"
#include "ns3/log.h"
#include "ns3/net-device.h"
#include "ns3/net-prefetch.h"
#include "ns3/node.h"
#include "ns3/object-vector.h"
#include "ns3/uinteger.h"

#include <algorithm>

namespace ns3::innet
{

NS_LOG_COMPONENT_DEFINE("InnetBypassEndpoint");
NS_OBJECT_ENSURE_REGISTERED(BypassEndpoint);

namespace
{

/// The endpoints of a device. Aggregated to it, this keeps them alive and on a Config path.
class BypassEndpointList : public Object
{
  public:
    static TypeId GetTypeId()
    {
        static const TypeId tid =
            TypeId("ns3::innet::BypassEndpointList")
                .SetParent<Object>()
                .SetGroupName("InnetMl")
                .AddAttribute("Endpoints",
                              "The bypass endpoints of the device.",
                              ObjectVectorValue(),
                              MakeObjectVectorAccessor(&BypassEndpointList::endpoints),
                              MakeObjectVectorChecker<BypassEndpoint>());
        return tid;
    }

    std::vector<Ptr<BypassEndpoint>> endpoints;

  protected:
    void DoDispose() override
    {
        endpoints.clear();
        Object::DoDispose();
    }
};

bool
Contains(const std::vector<uint16_t>& values, uint16_t value)
{
    return std::find(values.begin(), values.end(), value) != values.end();
}

/// @return whether @p frame, of IPv4, is just a datagram to @p port, with no options or padding
[[gnu::always_inline]] inline bool
IsPlainUdpTo(const Frame& frame, uint16_t port)
{
    constexpr uint32_t FRAGMENT_AND_PROTOCOL = 0x3fff'00ff;
    const uint8_t* ip = frame.Head() + ETHERNET_HEADER_BYTES;
    return frame.Size() >= UDP_PAYLOAD_OFFSET && ip[0] == 0x45 &&
           (LoadBe32(ip + 6) & FRAGMENT_AND_PROTOCOL) == IP_PROTOCOL_UDP &&
           LoadBe16(ip + IPV4_HEADER_BYTES + 2) == port &&
           LoadBe16(ip + IPV4_HEADER_BYTES + 4) ==
               frame.Size() - ETHERNET_HEADER_BYTES - IPV4_HEADER_BYTES;
}

/// Looks the stack up by name, so that programs without one need not link the Internet module.
bool
HasInternetStack(const Ptr<Node>& node)
{
    TypeId ipv4;
    return node && TypeId::LookupByNameFailSafe("ns3::Ipv4", &ipv4) &&
           node->GetObject<Object>(ipv4);
}

} // namespace

TypeId
BypassEndpoint::GetTypeId()
{
    static const TypeId tid =
        TypeId("ns3::innet::BypassEndpoint")
            .SetParent<Object>()
            .SetGroupName("InnetMl")
            .AddConstructor<BypassEndpoint>()
            .AddAttribute("ReceiveCost",
                          "Processor time for each frame received.",
                          TimeValue(Time(0)),
                          MakeTimeAccessor(&BypassEndpoint::m_receiveCost),
                          MakeTimeChecker(Time(0)))
            .AddAttribute("SendCost",
                          "Processor time for each frame sent.",
                          TimeValue(Time(0)),
                          MakeTimeAccessor(&BypassEndpoint::m_sendCost),
                          MakeTimeChecker(Time(0)))
            .AddAttribute("Cores",
                          "Cores that take frames in turn.",
                          UintegerValue(1),
                          MakeUintegerAccessor(&BypassEndpoint::m_coreCount),
                          MakeUintegerChecker<uint32_t>(1, 1024))
            .AddAttribute("ReceiveBuffer",
                          "Frames that can wait for a core; more are dropped.",
                          UintegerValue(4096),
                          MakeUintegerAccessor(&BypassEndpoint::m_bufferFrames),
                          MakeUintegerChecker<uint32_t>(1));
    return tid;
}

BypassEndpoint::BypassEndpoint() = default;
BypassEndpoint::~BypassEndpoint() = default;

void
BypassEndpoint::Open(const Ptr<NetDevice>& device, FrameReceiver* application, uint32_t port)
{
    NS_ABORT_MSG_IF(m_port != nullptr, "a BypassEndpoint can be opened only once");
    m_port = &GetFramePort(device);
    m_previous = m_port->SetReceiver(this, 0);
    m_application = application;
    m_applicationPort = port;
    m_hasCost = !m_receiveCost.IsZero() || !m_sendCost.IsZero();
    m_cores.assign(m_coreCount, 0);

    auto list = device->GetObject<BypassEndpointList>();
    if (!list)
    {
        list = CreateObject<BypassEndpointList>();
        device->AggregateObject(list);
    }
    list->endpoints.emplace_back(this);
    const bool shared = list->endpoints.size() > 1 || HasInternetStack(device->GetNode());
    for (const auto& endpoint : list->endpoints)
    {
        endpoint->m_shared = shared;
    }
}

void
BypassEndpoint::Close()
{
    m_application = nullptr;
}

void
BypassEndpoint::DoDispose()
{
    Close();
    Object::DoDispose();
}

void
BypassEndpoint::AcceptEtherType(uint16_t etherType)
{
    m_etherTypes.push_back(etherType);
}

void
BypassEndpoint::AcceptUdpPort(uint16_t port)
{
    m_udpPorts.push_back(port);
    m_firstUdpPort = m_udpPorts.front();
}

void
BypassEndpoint::AcceptAll()
{
    m_acceptsAll = true;
}

FramePort&
BypassEndpoint::GetPort() const
{
    return *m_port;
}

[[gnu::always_inline]] inline bool
BypassEndpoint::Accepts(const Frame& frame, uint16_t etherType) const
{
    if (m_acceptsAll)
    {
        return true;
    }
    if (etherType == ETHER_TYPE_IPV4 && !m_udpPorts.empty())
    {
        if (m_firstUdpPort != 0 && IsPlainUdpTo(frame, m_firstUdpPort))
        {
            return true;
        }
        const auto datagram = ReadUdp(frame);
        if (datagram && (datagram->destination.port == m_firstUdpPort ||
                         Contains(m_udpPorts, datagram->destination.port)))
        {
            return true;
        }
    }
    return Contains(m_etherTypes, etherType);
}

void
BypassEndpoint::ReceiveFrame(Frame frame, uint32_t /* port */, Picoseconds now)
{
    if (m_application != nullptr && !m_hasCost && m_firstUdpPort != 0 &&
        !Footprint::IsRecording() &&
        ReadEthernetHeader(frame.Head()).etherType == ETHER_TYPE_IPV4 &&
        IsPlainUdpTo(frame, m_firstUdpPort))
    {
        return m_application->ReceiveFrame(std::move(frame), m_applicationPort, now);
    }
    Sort(frame, now);
}

[[gnu::noinline]] void
BypassEndpoint::Sort(Frame& frame, Picoseconds now)
{
    Footprint::Note(this, 2 * CACHE_LINE);
    const uint16_t etherType = ReadEthernetHeader(frame.Head()).etherType;
    if (!Accepts(frame, etherType))
    {
        PassOn(std::move(frame), now);
        return;
    }
    if (etherType == ETHER_TYPE_ARP)
    {
        PassOn(frame.Clone(), now);
    }
    if (m_application == nullptr)
    {
        return;
    }
    if (m_hasCost)
    {
        ReceiveWithCost(std::move(frame), now);
        return;
    }
    m_application->ReceiveFrame(std::move(frame), m_applicationPort, now);
}

[[gnu::noinline]] void
BypassEndpoint::PassOn(Frame frame, Picoseconds now)
{
    if (m_previous.receiver != nullptr)
    {
        m_previous.receiver->ReceiveFrame(std::move(frame), m_previous.port, now);
    }
    else
    {
        m_port->DeliverToStack(std::move(frame));
    }
}

void
BypassEndpoint::ReceiveWithCost(Frame frame, Picoseconds now)
{
    while (!m_buffer.empty() && m_buffer.front() <= now)
    {
        m_buffer.pop_front();
    }
    if (m_buffer.size() >= m_bufferFrames)
    {
        NS_LOG_INFO("receive buffer full with " << m_buffer.size() << " frames");
        m_port->Drop(std::move(frame), LinkDrop::RECEIVE_BUFFER);
        return;
    }
    Picoseconds& core = NextCore();
    m_buffer.push_back(Occupy(core, frame, now, ToPicoseconds(m_receiveCost)));
    m_running = &core;
    m_application->ReceiveFrame(std::move(frame), m_applicationPort, core);
    m_running = nullptr;
}

bool
BypassEndpoint::SendWithCost(Frame frame, Picoseconds now)
{
    Picoseconds& core = m_running != nullptr ? *m_running : NextCore();
    frame.Times().ComputeUntil(now);
    Occupy(core, frame, now, ToPicoseconds(m_sendCost));
    if (m_shared)
    {
        // Booking the link ahead would make the others wait for this endpoint's backlog.
        m_port->SendLater(std::move(frame), core);
        return true;
    }
    return m_port->Send(std::move(frame), core);
}

Picoseconds&
BypassEndpoint::NextCore()
{
    m_turn = m_turn + 1 < m_cores.size() ? m_turn + 1 : 0;
    return m_cores[m_turn];
}

Picoseconds
BypassEndpoint::Occupy(Picoseconds& core, Frame& frame, Picoseconds now, Picoseconds cost)
{
    const Picoseconds start = std::max(now, core);
    core = start + cost;
    frame.Times().WaitUntil(start);
    frame.Times().ComputeUntil(core);
    return start;
}

} // namespace ns3::innet
