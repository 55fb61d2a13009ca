// SPDX-License-Identifier: GPL-2.0-only

#include "net-ethernet-device.h"

#include "net-ethernet-channel.h"
#include "net-ethernet-port.h"
#include "net-ethernet-traces.h"
#include "net-packet.h"

#include "ns3/error-model.h"
#include "ns3/innet-clock.h"
#include "ns3/node.h"
#include "ns3/pointer.h"
#include "ns3/uinteger.h"

namespace ns3::innet
{

NS_OBJECT_ENSURE_REGISTERED(EthernetNetDevice);

TypeId
EthernetNetDevice::GetTypeId()
{
    using Self = EthernetNetDevice;
    static const TypeId tid = Traces::Declare(
        TypeId("ns3::innet::EthernetNetDevice")
            .SetParent<NetDevice>()
            .SetGroupName("InnetMl")
            .AddConstructor<Self>()
            .AddAttribute("Address",
                          "The MAC address.",
                          Mac48AddressValue(Mac48Address::GetBroadcast()),
                          MakeMac48AddressAccessor(&Self::m_address),
                          MakeMac48AddressChecker())
            .AddAttribute("Mtu",
                          "The largest payload for protocol stacks; raw frames may be larger.",
                          UintegerValue(1500),
                          MakeUintegerAccessor(&Self::SetMtu, &Self::GetMtu),
                          MakeUintegerChecker<uint16_t>(68))
            .AddAttribute("TxQueueSize",
                          "The frames or bytes that can wait for the wire; more are dropped.",
                          QueueSizeValue(QueueSize(QueueSizeUnit::BYTES, 16 << 20)),
                          MakeQueueSizeAccessor(&Self::SetTxQueueSize, &Self::GetTxQueueSize),
                          MakeQueueSizeChecker())
            .AddAttribute("BackPressureSize",
                          "The frames or bytes of a queue disc that can wait for the wire.",
                          QueueSizeValue(QueueSize(QueueSizeUnit::PACKETS, 1)),
                          MakeQueueSizeAccessor(&Self::m_backPressureSize),
                          MakeQueueSizeChecker())
            .AddAttribute(
                "ReceiveErrorModel",
                "Decides which arriving frames are dropped as corrupt.",
                PointerValue(),
                MakePointerAccessor(&Self::SetReceiveErrorModel, &Self::GetReceiveErrorModel),
                MakePointerChecker<ErrorModel>()));
    return tid;
}

EthernetNetDevice::EthernetNetDevice()
    : m_port(Create<EthernetPort>(this))
{
}

EthernetNetDevice::~EthernetNetDevice() = default;

void
EthernetNetDevice::DoDispose()
{
    m_port->Disconnect();
    m_channel = nullptr;
    m_stackSender = nullptr;
    m_node = nullptr;
    m_errorModel = nullptr;
    m_receive.Nullify();
    m_receivePromiscuous.Nullify();
    m_linkChanged = {};
    if (m_traces)
    {
        *m_traces = {}; // closes capture files
    }
    NetDevice::DoDispose();
}

void
EthernetNetDevice::MarkAsHost()
{
    m_isHost = true;
    if (m_channel)
    {
        m_channel->UpdatePorts();
    }
}

Picoseconds
EthernetNetDevice::GetHostDelay() const
{
    return m_isHost && m_channel ? ToPicoseconds(m_channel->GetHostDelay()) : 0;
}

void
EthernetNetDevice::SetStackSender(std::function<bool(Frame)> sender)
{
    m_stackSender = std::move(sender);
}

void
EthernetNetDevice::SetTxQueueSize(QueueSize size)
{
    m_queueSize = size;
    m_port->SetLimit(size.GetValue(), size.GetUnit() == QueueSizeUnit::BYTES);
}

void
EthernetNetDevice::SetReceiveErrorModel(Ptr<ErrorModel> model)
{
    m_errorModel = model;
    if (model)
    {
        GetTraces();
    }
}

bool
EthernetNetDevice::Send(Ptr<Packet> packet, const Address& destination, uint16_t protocol)
{
    return SendFrom(packet, m_address, destination, protocol);
}

bool
EthernetNetDevice::SendFrom(Ptr<Packet> packet,
                            const Address& source,
                            const Address& destination,
                            uint16_t protocol)
{
    if (packet->GetSize() > m_mtu)
    {
        return false;
    }
    Frame frame = ToFrame(packet, {FromMac48(destination), FromMac48(source), protocol});
    return m_stackSender ? m_stackSender(std::move(frame))
                         : m_port->Send(std::move(frame), NowPicoseconds());
}

void
EthernetNetDevice::ForwardUp(Frame& frame)
{
    const EthernetFields header = ReadEthernetHeader(frame.Data());
    const Mac48Address destination = ToMac48(header.destination);
    const PacketType type = ClassifyDestination(destination, m_address);
    if (type == PACKET_OTHERHOST && m_receivePromiscuous.IsNull())
    {
        return;
    }
    const Ptr<Packet> packet = ToStackPacket(frame);
    const Mac48Address source = ToMac48(header.source);
    if (!m_receivePromiscuous.IsNull())
    {
        m_receivePromiscuous(this, packet, header.etherType, source, destination, type);
    }
    if (type != PACKET_OTHERHOST && !m_receive.IsNull())
    {
        m_receive(this, packet, header.etherType, source);
    }
}

FramePort&
EthernetNetDevice::GetPort() const
{
    return *m_port;
}

QueueSize
EthernetNetDevice::GetTxQueueSize() const
{
    return m_queueSize;
}

Ptr<ErrorModel>
EthernetNetDevice::GetReceiveErrorModel() const
{
    return m_errorModel;
}

void
EthernetNetDevice::SetIfIndex(uint32_t index)
{
    m_ifIndex = index;
}

uint32_t
EthernetNetDevice::GetIfIndex() const
{
    return m_ifIndex;
}

Ptr<Channel>
EthernetNetDevice::GetChannel() const
{
    return m_channel;
}

void
EthernetNetDevice::SetAddress(Address address)
{
    m_address = Mac48Address::ConvertFrom(address);
}

Address
EthernetNetDevice::GetAddress() const
{
    return m_address;
}

bool
EthernetNetDevice::SetMtu(uint16_t mtu)
{
    m_mtu = mtu;
    return true;
}

uint16_t
EthernetNetDevice::GetMtu() const
{
    return m_mtu;
}

bool
EthernetNetDevice::IsLinkUp() const
{
    return m_channel && m_channel->GetNDevices() == 2;
}

void
EthernetNetDevice::AddLinkChangeCallback(Callback<void> callback)
{
    m_linkChanged.ConnectWithoutContext(callback);
}

bool
EthernetNetDevice::IsBroadcast() const
{
    return true;
}

Address
EthernetNetDevice::GetBroadcast() const
{
    return Mac48Address::GetBroadcast();
}

bool
EthernetNetDevice::IsMulticast() const
{
    return true;
}

Address
EthernetNetDevice::GetMulticast(Ipv4Address group) const
{
    return Mac48Address::GetMulticast(group);
}

Address
EthernetNetDevice::GetMulticast(Ipv6Address group) const
{
    return Mac48Address::GetMulticast(group);
}

bool
EthernetNetDevice::IsBridge() const
{
    return false;
}

bool
EthernetNetDevice::IsPointToPoint() const
{
    return false; // the far end may be a switch, with many stations behind it
}

Ptr<Node>
EthernetNetDevice::GetNode() const
{
    return m_node;
}

void
EthernetNetDevice::SetNode(Ptr<Node> node)
{
    m_node = node;
}

bool
EthernetNetDevice::NeedsArp() const
{
    return true;
}

void
EthernetNetDevice::SetReceiveCallback(ReceiveCallback callback)
{
    m_receive = callback;
}

void
EthernetNetDevice::SetPromiscReceiveCallback(PromiscReceiveCallback callback)
{
    m_receivePromiscuous = callback;
}

bool
EthernetNetDevice::SupportsSendFrom() const
{
    return true;
}

} // namespace ns3::innet
