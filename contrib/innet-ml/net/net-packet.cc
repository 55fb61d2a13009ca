// SPDX-License-Identifier: GPL-2.0-only

#include "net-packet.h"

#include "ns3/node.h"
#include "ns3/tag.h"

#include <algorithm>
#include <array>
#include <memory>

namespace ns3::innet
{

namespace
{

/// Calls @p add with a copy of each tag that @p tags yields, if its type has a constructor.
template <typename Iterator, typename Add>
void
CopyTags(Iterator tags, Add add)
{
    while (tags.HasNext())
    {
        const auto item = tags.Next();
        if (item.GetTypeId().HasConstructor())
        {
            const std::unique_ptr<ObjectBase> object(item.GetTypeId().GetConstructor()());
            auto& tag = dynamic_cast<Tag&>(*object);
            item.GetTag(tag);
            add(tag);
        }
    }
}

} // namespace

Frame
ToFrame(const Ptr<const Packet>& payload, const EthernetFields& header)
{
    Frame frame = Frame::Allocate(ETHERNET_HEADER_BYTES + payload->GetSize());
    WriteEthernetHeader(frame.Data(), header);
    payload->CopyData(frame.Data() + ETHERNET_HEADER_BYTES, payload->GetSize());
    if (payload->GetByteTagIterator().HasNext() || payload->GetPacketTagIterator().HasNext())
    {
        frame.SetTagCarrier(PeekPointer(payload));
    }
    return frame;
}

Ptr<Packet>
ToPacket(const Frame& frame, uint32_t offset)
{
    offset = std::min(offset, frame.Size());
    Ptr<Packet> packet = Create<Packet>(frame.Data() + offset, frame.Size() - offset);
    if (const Packet* carrier = frame.TagCarrier())
    {
        CopyTags(carrier->GetByteTagIterator(), [&](const Tag& tag) { packet->AddByteTag(tag); });
        CopyTags(carrier->GetPacketTagIterator(),
                 [&](const Tag& tag) { packet->AddPacketTag(tag); });
    }
    return packet;
}

Ptr<Packet>
ToStackPacket(Frame& frame)
{
    if (Node::ChecksumEnabled())
    {
        FillUdpChecksum(frame);
    }
    return ToPacket(frame, ETHERNET_HEADER_BYTES);
}

Mac48Address
ToMac48(uint64_t mac)
{
    std::array<uint8_t, 6> bytes{};
    StoreBe48(bytes.data(), mac);
    Mac48Address address;
    address.CopyFrom(bytes.data());
    return address;
}

uint64_t
FromMac48(const Address& address)
{
    std::array<uint8_t, 6> bytes{};
    Mac48Address::ConvertFrom(address).CopyTo(bytes.data());
    return LoadBe48(bytes.data());
}

NetDevice::PacketType
ClassifyDestination(const Mac48Address& destination, const Mac48Address& own)
{
    if (destination.IsBroadcast())
    {
        return NetDevice::PACKET_BROADCAST;
    }
    if (destination == own)
    {
        return NetDevice::PACKET_HOST;
    }
    return destination.IsGroup() ? NetDevice::PACKET_MULTICAST : NetDevice::PACKET_OTHERHOST;
}

} // namespace ns3::innet
