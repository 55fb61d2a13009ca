// SPDX-License-Identifier: GPL-2.0-only

#include "p4-replay.h"

#include "ns3/innet-run-record.h"
#include "ns3/net-headers.h"
#include "ns3/net-schedule.h"

#include <algorithm>

namespace ns3::innet
{

namespace
{

constexpr uint32_t IPV4_SOURCE_OFFSET = ETHERNET_HEADER_BYTES + 12;

/// @return the address at @p offset of an IPv4 frame, or 0
uint32_t
FindIp(const Frame& frame, uint32_t offset)
{
    const bool isIpv4 =
        frame.Size() >= offset + 4 && ReadEthernetHeader(frame.Data()).etherType == ETHER_TYPE_IPV4;
    return isIpv4 ? LoadBe32(frame.Data() + offset) : 0;
}

} // namespace

P4Replay::P4Replay(RunRecord& run,
                   const Network& network,
                   const Capture& capture,
                   const std::string& host,
                   bool showsProgress)
    : m_run(run),
      m_network(network),
      m_capture(capture),
      m_byAddress(host == "auto"),
      m_showsProgress(showsProgress)
{
    const Topology& topology = network.GetTopology();
    std::vector<std::string> names;
    for (const NodeId id : topology.GetHosts())
    {
        const TopologyNode& node = topology.GetNode(id);
        if (node.ports.empty())
        {
            continue;
        }
        if (m_byAddress ? names.empty() : host == node.name)
        {
            m_sender = id;
        }
        names.push_back(node.name);
        m_hostsByIp[node.ip] = id;
    }
    if (m_byAddress ? names.empty() : std::count(names.begin(), names.end(), host) == 0)
    {
        throw InputError("--replay-host: no linked host is called " + Quote(host) +
                         Suggest(host, names));
    }
    run.SetMetric("replayed_packets", capture.GetSize());
    Schedule(0);
}

FramePort&
P4Replay::ChoosePort(const Frame& frame) const
{
    const auto owner = m_hostsByIp.find(FindIp(frame, IPV4_SOURCE_OFFSET));
    const NodeId host = m_byAddress && owner != m_hostsByIp.end() ? owner->second : m_sender;
    const Topology& topology = m_network.GetTopology();
    uint32_t port = topology.GetNode(host).ports[0].number;
    if (topology.GetNode(host).ports.size() > 1)
    {
        const auto to = m_hostsByIp.find(FindIp(frame, IPV4_SOURCE_OFFSET + 4));
        const Routes& routes = m_network.GetRoutes();
        const bool isRouted = to != m_hostsByIp.end() && routes.GetDistance(host, to->second) > 0U;
        port = isRouted ? routes.ChooseNextHop(host, to->second, 0).number
                        : topology.GetNicPorts(host)[0].number;
    }
    return GetFramePort(m_network.GetDevice(host, port));
}

void
P4Replay::Schedule(std::size_t index)
{
    const Picoseconds time = m_capture.GetTime(index);
    ScheduleAt(time, [this, index, time] {
        Frame frame = m_capture.GetFrame(index);
        FramePort& port = ChoosePort(frame);
        port.Send(std::move(frame), time);
        if (m_showsProgress)
        {
            m_run.SetProgress(static_cast<double>(index) /
                              static_cast<double>(m_capture.GetSize()));
        }
        if (index + 1 < m_capture.GetSize())
        {
            Schedule(index + 1);
        }
    });
}

} // namespace ns3::innet
