// SPDX-License-Identifier: GPL-2.0-only

#include "net-scenario.h"

#include "ns3/channel.h"
#include "ns3/innet-clock.h"
#include "ns3/innet-run-record.h"
#include "ns3/net-framing.h"
#include "ns3/net-port.h"

#include <cctype>
#include <set>

namespace ns3::innet
{

namespace
{

/// Each capture is an open file, and a process may commonly have 1,024.
constexpr std::size_t MAX_CAPTURES = 512;
constexpr std::size_t MAX_FILE_STEM = 100;

/// A device, and what to call it and the node at the far end.
struct NamedDevice
{
    Ptr<NetDevice> device;
    std::string node;
    uint32_t port;
    std::string peer;
};

/// @return a file name like @p name, made of harmless characters and not yet in @p taken
std::string
MakeFileStem(std::string name, std::set<std::string>& taken)
{
    name.erase(0, name.size() - std::min(name.size(), MAX_FILE_STEM));
    for (char& c : name)
    {
        const bool plain = std::isalnum(static_cast<unsigned char>(c)) != 0;
        c = plain || (c == '-' && &c != name.data()) ? c : '_';
    }
    while (!taken.insert(ToLower(name)).second)
    {
        name += Concat('_', taken.size());
    }
    return name;
}

void
Capture(RunRecord& run, const std::vector<NamedDevice>& devices)
{
    if (devices.size() > MAX_CAPTURES)
    {
        run.Notice(
            Concat("--pcap records the first ", MAX_CAPTURES, " of ", devices.size(), " ports"));
    }
    EthernetHelper helper;
    std::set<std::string> taken;
    for (std::size_t i = 0; i < std::min(devices.size(), MAX_CAPTURES); ++i)
    {
        const std::string stem = MakeFileStem(Concat(devices[i].node, '-', devices[i].port), taken);
        helper.EnablePcap(run.GetPath(stem + ".pcap"), devices[i].device, true, true);
    }
}

void
DrawFrame(Timeline* timeline,
          Timeline::Track track,
          const Frame& frame,
          Picoseconds start,
          Picoseconds end)
{
    timeline->AddSpan(track, Concat(FramedBytes(frame.Size()), " B"), start, end);
}

void
DrawDrop(Timeline* timeline, Timeline::Track track, const Frame& /* frame */, LinkDrop cause)
{
    timeline->AddInstant(track, ToString(cause), NowPicoseconds());
}

void
Record(RunRecord& run, const std::vector<NamedDevice>& devices)
{
    if (run.WantsPcap())
    {
        Capture(run, devices);
    }
    Timeline* timeline = run.GetTimeline();
    if (timeline == nullptr)
    {
        return;
    }
    for (const auto& [device, node, port, peer] : devices)
    {
        const auto frames = timeline->AddTrack("links", Concat(node, ':', port, " to ", peer));
        const auto drops = timeline->AddTrack("drops", Concat(node, ':', port));
        device->TraceConnectWithoutContext("Transmit",
                                           MakeBoundCallback(&DrawFrame, timeline, frames));
        device->TraceConnectWithoutContext("Drop", MakeBoundCallback(&DrawDrop, timeline, drops));
    }
}

} // namespace

void
RecordLinks(RunRecord& run,
            const NetDeviceContainer& devices,
            const std::map<uint32_t, std::string>& names)
{
    run.Start();
    const auto nameOf = [&names](const Ptr<NetDevice>& device) {
        const uint32_t id = device->GetNode()->GetId();
        const auto found = names.find(id);
        return found != names.end() ? found->second : Concat("node", id);
    };
    std::vector<NamedDevice> named;
    for (uint32_t i = 0; i < devices.GetN(); ++i)
    {
        const Ptr<NetDevice> device = devices.Get(i);
        const Ptr<Channel> channel = device->GetChannel();
        if (channel && channel->GetNDevices() == 2)
        {
            const auto peer = channel->GetDevice(channel->GetDevice(0) == device ? 1 : 0);
            named.push_back({device, nameOf(device), device->GetIfIndex(), nameOf(peer)});
        }
    }
    Record(run, named);
}

void
RecordNetwork(RunRecord& run, Network& network)
{
    run.Start();
    // Clear of the low numbers, which scenarios give their applications.
    constexpr int64_t FIRST_LINK_STREAM = int64_t{1} << 32;
    network.AssignStreams(FIRST_LINK_STREAM);

    const Topology& topology = network.GetTopology();
    std::vector<NamedDevice> named;
    for (NodeId id = 0; id < topology.GetNodes().size(); ++id)
    {
        const TopologyNode& node = topology.GetNode(id);
        for (uint32_t i = 0; i < node.ports.size(); ++i)
        {
            named.push_back({network.GetDevices(id).Get(i),
                             node.name,
                             node.ports[i].number,
                             topology.GetNode(node.ports[i].peer).name});
        }
    }
    Record(run, named);
}

void
ReportLinks(RunResults& results, const LinkCounters& counters)
{
    results.SetMetric("link_packets", counters.crossings);
    results.SetMetric("link_bytes", counters.bytes);
    results.SetMetric("link_duplicates", counters.duplicates);
    results.SetMetric("link_corruptions", counters.corrupted);
    for (std::size_t cause = 0; cause < LINK_DROP_CAUSES; ++cause)
    {
        results.SetMetric(Concat("link_drops_", ToString(static_cast<LinkDrop>(cause))),
                          counters.drops[cause]);
    }
}

} // namespace ns3::innet
