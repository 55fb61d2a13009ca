// SPDX-License-Identifier: GPL-2.0-only

#include "net-stock-port.h"

#include "net-packet.h"

#include "ns3/channel.h"
#include "ns3/data-rate.h"
#include "ns3/innet-clock.h"
#include "ns3/innet-error.h"
#include "ns3/net-framing.h"
#include "ns3/node.h"
#include "ns3/pointer.h"
#include "ns3/queue.h"

namespace ns3::innet
{

NS_OBJECT_ENSURE_REGISTERED(StockPort);

namespace
{

/// Carries a frame's times, hops and label across a link that moves packets.
class FrameStateTag : public Tag
{
  public:
    static TypeId GetTypeId()
    {
        static const TypeId tid =
            TypeId("ns3::innet::FrameStateTag").SetParent<Tag>().SetGroupName("InnetMl");
        return tid;
    }

    TypeId GetInstanceTypeId() const override
    {
        return GetTypeId();
    }

    uint32_t GetSerializedSize() const override
    {
        return sizeof state;
    }

    void Serialize(TagBuffer buffer) const override
    {
        buffer.Write(reinterpret_cast<const uint8_t*>(&state), sizeof state);
    }

    void Deserialize(TagBuffer buffer) override
    {
        buffer.Read(reinterpret_cast<uint8_t*>(&state), sizeof state);
    }

    void Print(std::ostream& out) const override
    {
        out << "hops=" << state.hops << " label=" << state.label;
    }

    struct State
    {
        FrameTimes times;
        uint64_t label = 0;
        uint64_t hops = 0;
    } state;
};

} // namespace

TypeId
StockPort::GetTypeId()
{
    static const TypeId tid =
        TypeId("ns3::innet::StockPort").SetParent<Object>().SetGroupName("InnetMl");
    return tid;
}

StockPort&
StockPort::Of(const Ptr<NetDevice>& device)
{
    if (const auto known = device->GetObject<StockPort>())
    {
        return *known;
    }
    if (!device->GetNode() || !Mac48Address::IsMatchingType(device->GetAddress()))
    {
        throw InputError("a " + device->GetInstanceTypeId().GetName() +
                         " cannot carry raw frames: it needs a node and a 48-bit address");
    }
    const auto port = CreateObject<StockPort>();
    port->m_device = PeekPointer(device);
    device->AggregateObject(port);
    device->GetNode()->RegisterProtocolHandler(MakeCallback(&StockPort::Receive, PeekPointer(port)),
                                               0,
                                               device,
                                               true);
    return *port;
}

void
StockPort::DoDispose()
{
    m_binding = {};
    Object::DoDispose();
}

bool
StockPort::Send(Frame frame, Picoseconds readyAt)
{
    frame.Times().ComputeUntil(readyAt);
    if (readyAt <= NowPicoseconds())
    {
        return Transmit(std::move(frame));
    }
    SendLater(std::move(frame), readyAt);
    return true;
}

bool
StockPort::Transmit(Frame frame)
{
    frame.Resize(std::max(frame.Size(), ETHERNET_HEADER_BYTES));
    const EthernetFields header = ReadEthernetHeader(frame.Data());
    const bool isIp = header.etherType == ETHER_TYPE_IPV4 || header.etherType == ETHER_TYPE_IPV6;
    if (m_device->IsPointToPoint() && !isIp)
    {
        Drop(std::move(frame), LinkDrop::NO_LINK); // PPP has no code for it, and ns-3 would abort
        return false;
    }

    const Ptr<Packet> packet = ToStackPacket(frame);
    FrameStateTag tag;
    tag.state = {frame.Times(), frame.Label(), std::min<uint64_t>(frame.Hops() + 1, UINT16_MAX)};
    packet->AddPacketTag(tag);
    const Mac48Address to = ToMac48(header.destination);
    const bool taken =
        m_device->SupportsSendFrom()
            ? m_device->SendFrom(packet, ToMac48(header.source), to, header.etherType)
            : m_device->Send(packet, to, header.etherType);
    if (!taken)
    {
        Drop(std::move(frame), LinkDrop::QUEUE);
        return false;
    }
    ++m_counters.crossings;
    m_counters.bytes += FramedBytes(frame.Size());
    return true;
}

void
StockPort::Receive(Ptr<NetDevice> /* device */,
                   Ptr<const Packet> packet,
                   uint16_t protocol,
                   const Address& source,
                   const Address& destination,
                   NetDevice::PacketType /* type */)
{
    if (m_binding.receiver == nullptr)
    {
        return;
    }
    const Picoseconds now = NowPicoseconds();
    Frame frame = ToFrame(packet, {FromMac48(destination), FromMac48(source), protocol});
    frame.Resize(std::max(frame.Size(), MIN_FRAME_BYTES));
    if (FrameStateTag tag; packet->PeekPacketTag(tag))
    {
        frame.Times() = tag.state.times;
        frame.SetLabel(tag.state.label);
        frame.SetHops(static_cast<uint16_t>(tag.state.hops));
    }
    frame.Times().TravelUntil(now); // the device's queue cannot be told from its wire
    m_binding.receiver->ReceiveFrame(std::move(frame), m_binding.port, now);
}

PortBinding
StockPort::SetReceiver(FrameReceiver* receiver, uint32_t port)
{
    return std::exchange(m_binding, {receiver, port});
}

void
StockPort::DeliverToStack(Frame /* frame */)
{
    // A stock device has already shown the packet to the node's other handlers.
}

QueueDepth
StockPort::GetQueueDepth(Picoseconds /* instant */)
{
    PointerValue value;
    const Ptr<QueueBase> queue =
        m_device->GetAttributeFailSafe("TxQueue", value) ? value.Get<QueueBase>() : nullptr;
    if (!queue)
    {
        return {};
    }
    const uint64_t rate = GetRate();
    const uint32_t bytes = queue->GetNBytes();
    return {queue->GetNPackets(), bytes, rate > 0 ? Serializer(rate).Take(bytes) : 0};
}

void
StockPort::SetSharedBuffer(std::shared_ptr<SharedBuffer> /* buffer */)
{
    // The device's own queue decides what is admitted.
}

void
StockPort::Drop(Frame /* frame */, LinkDrop cause)
{
    ++m_counters.drops[static_cast<std::size_t>(cause)];
}

LinkCounters
StockPort::GetCounters() const
{
    return m_counters;
}

uint64_t
StockPort::GetRate() const
{
    DataRateValue rate;
    const Ptr<Channel> channel = m_device->GetChannel();
    const bool known = m_device->GetAttributeFailSafe("DataRate", rate) ||
                       (channel && channel->GetAttributeFailSafe("DataRate", rate));
    return known ? rate.Get().GetBitRate() : 0;
}

uint64_t
StockPort::GetMac() const
{
    return FromMac48(m_device->GetAddress());
}

Ptr<NetDevice>
StockPort::GetDevice() const
{
    return m_device;
}

} // namespace ns3::innet
