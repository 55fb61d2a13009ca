// SPDX-License-Identifier: GPL-2.0-only

#include "net-ethernet-helper.h"

#include "ns3/innet-clock.h"
#include "ns3/innet-error.h"
#include "ns3/net-capture-writer.h"
#include "ns3/net-ethernet-channel.h"
#include "ns3/net-ethernet-device.h"
#include "ns3/net-headers.h"
#include "ns3/packet.h"
#include "ns3/simulator.h"

#include <array>
#include <iomanip>
#include <set>

namespace ns3::innet
{

namespace
{

constexpr uint32_t SNAP_LENGTH = 262'144; ///< tcpdump's default, above Frame::MAX_BYTES

/// Writes what a device's sniffer sees.
class CaptureFile : public SimpleRefCount<CaptureFile>
{
  public:
    /// @param device holds this object through its trace, and so outlasts every call of Add
    CaptureFile(const std::string& path, const EthernetNetDevice& device)
        : m_file(path, SNAP_LENGTH),
          m_device(device)
    {
    }

    void Add(Ptr<const Packet> frame)
    {
        m_bytes.resize(frame->GetSize());
        frame->CopyData(m_bytes.data(), frame->GetSize());
        const Time onTheWire = Simulator::Now() - FromPicoseconds(m_device.GetHostDelay());
        m_file.Add(onTheWire.GetNanoSeconds(), m_bytes);
    }

    void Close()
    {
        m_file.Close();
    }

  private:
    CaptureWriter m_file;
    const EthernetNetDevice& m_device;
    std::vector<uint8_t> m_bytes; ///< kept, so that a frame needs no new memory
};

/// Writes "EVENT SECONDS DEVICE SOURCE > DESTINATION type ETHERTYPE length BYTES".
void
WriteAsciiLine(Ptr<OutputStreamWrapper> stream,
               char event,
               std::string device,
               Ptr<const Packet> frame)
{
    std::array<uint8_t, ETHERNET_HEADER_BYTES> bytes{};
    frame->CopyData(bytes.data(), bytes.size());
    const EthernetFields header = ReadEthernetHeader(bytes.data());
    *stream->GetStream() << event << ' ' << std::setprecision(12) << Simulator::Now().GetSeconds()
                         << ' ' << device << ' ' << FormatMac(header.source) << " > "
                         << FormatMac(header.destination) << " type 0x" << std::hex
                         << header.etherType << std::dec << " length " << frame->GetSize() << '\n';
}

} // namespace

EthernetHelper::EthernetHelper()
{
    m_devices.SetTypeId(EthernetNetDevice::GetTypeId());
    m_channels.SetTypeId(EthernetChannel::GetTypeId());
}

void
EthernetHelper::SetDeviceAttribute(const std::string& name, const AttributeValue& value)
{
    m_devices.Set(name, value);
}

void
EthernetHelper::SetChannelAttribute(const std::string& name, const AttributeValue& value)
{
    m_channels.Set(name, value);
}

NetDeviceContainer
EthernetHelper::Install(const Ptr<Node>& a, const Ptr<Node>& b) const
{
    const auto channel = m_channels.Create<EthernetChannel>();
    NetDeviceContainer devices;
    for (const Ptr<Node>& node : {a, b})
    {
        const auto device = m_devices.Create<EthernetNetDevice>();
        device->SetAddress(Mac48Address::Allocate());
        device->EnableBackPressure();
        node->AddDevice(device);
        channel->Attach(device);
        devices.Add(device);
    }
    return devices;
}

NetDeviceContainer
EthernetHelper::Install(const NodeContainer& pair) const
{
    if (pair.GetN() != 2)
    {
        throw InputError("an Ethernet link joins two nodes, not " + std::to_string(pair.GetN()));
    }
    return Install(pair.Get(0), pair.Get(1));
}

int64_t
EthernetHelper::AssignStreams(const NetDeviceContainer& devices, int64_t stream)
{
    std::set<const EthernetChannel*> done;
    int64_t used = 0;
    for (auto device = devices.Begin(); device != devices.End(); ++device)
    {
        const auto channel = DynamicCast<EthernetChannel>((*device)->GetChannel());
        if (channel && done.insert(PeekPointer(channel)).second)
        {
            used += channel->AssignStreams(stream + used);
        }
    }
    return used;
}

void
EthernetHelper::EnablePcapInternal(std::string prefix,
                                   Ptr<NetDevice> device,
                                   bool /* promiscuous */,
                                   bool explicitFilename)
{
    const auto ethernet = DynamicCast<EthernetNetDevice>(device);
    if (!ethernet)
    {
        return;
    }
    const std::string path =
        explicitFilename ? prefix : PcapHelper().GetFilenameFromDevice(prefix, device);
    const auto file = Create<CaptureFile>(path, *ethernet);
    device->TraceConnectWithoutContext("Sniffer", MakeCallback(&CaptureFile::Add, file));
    Simulator::ScheduleDestroy(&CaptureFile::Close, file);
}

void
EthernetHelper::EnableAsciiInternal(Ptr<OutputStreamWrapper> stream,
                                    std::string prefix,
                                    Ptr<NetDevice> device,
                                    bool explicitFilename)
{
    if (!DynamicCast<EthernetNetDevice>(device))
    {
        return;
    }
    if (!stream)
    {
        AsciiTraceHelper files;
        stream = files.CreateFileStream(
            explicitFilename ? prefix : files.GetFilenameFromDevice(prefix, device));
    }
    const std::string path = "/NodeList/" + std::to_string(device->GetNode()->GetId()) +
                             "/DeviceList/" + std::to_string(device->GetIfIndex());
    for (const auto& [source, event] : {std::pair{"MacTx", '+'},
                                        {"MacRx", 'r'},
                                        {"MacTxDrop", 'd'},
                                        {"MacRxDrop", 'd'},
                                        {"PhyRxDrop", 'd'}})
    {
        device->TraceConnect(source, path, MakeBoundCallback(&WriteAsciiLine, stream, event));
    }
}

LinkCounters
SumLinkCounters(const NetDeviceContainer& devices)
{
    LinkCounters sum;
    for (auto device = devices.Begin(); device != devices.End(); ++device)
    {
        sum += GetFramePort(*device).GetCounters();
    }
    return sum;
}

} // namespace ns3::innet
