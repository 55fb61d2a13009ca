// SPDX-License-Identifier: GPL-2.0-only

// What a link crossing costs, against one bare ns-3 event. Hosts keep 128 frames of SwitchML's size
// in flight through a switch that only sends them back, so nothing but the network is measured.

#include "bench-ratio.h"

#include "ns3/innet-process.h"
#include "ns3/innet-text.h"
#include "ns3/net-endpoint.h"
#include "ns3/net-headers.h"
#include "ns3/net-network.h"

#include <deque>
#include <iostream>

using namespace ns3;
using namespace ns3::innet;

namespace
{

constexpr uint32_t WINDOW = 128;
constexpr uint32_t PAYLOAD_BYTES = 140;
constexpr uint16_t UDP_PORT = 9000;
constexpr uint64_t CROSSINGS = 4'000'000;

/// Sends each frame back where it came from, after a pipeline's latency.
struct Mirror : FrameReceiver
{
    std::vector<FramePort*> ports;

    void ReceiveFrame(Frame frame, uint32_t port, Picoseconds now) override
    {
        ports[port]->Send(std::move(frame), now + 400 * NANOSECOND);
    }
};

/// Answers each frame with a new one, while the budget lasts.
struct Host : FrameReceiver
{
    Ptr<BypassEndpoint> endpoint = CreateObject<BypassEndpoint>();
    uint64_t budget = 0;

    void ReceiveFrame(Frame frame, uint32_t /* port */, Picoseconds now) override
    {
        if (budget > 0)
        {
            --budget;
            endpoint->Send(Frame::Copy(frame.Data(), frame.Size()), now);
        }
    }
};

/// @return CPU seconds a crossing, when each host starts @p stagger after the one before
double
MeasureCrossing(uint32_t hostCount, Picoseconds stagger)
{
    const Network network(MakeStar(hostCount));
    Mirror mirror;
    std::deque<Host> hosts(hostCount);
    for (uint32_t i = 0; i < hostCount; ++i)
    {
        mirror.ports.push_back(&GetFramePort(network.GetDevice(hostCount, i)));
        mirror.ports[i]->SetReceiver(&mirror, i);
        hosts[i].budget = CROSSINGS / 2 / hostCount - WINDOW;
        hosts[i].endpoint->Open(network.GetDevice(i), &hosts[i]);
        hosts[i].endpoint->AcceptUdpPort(UDP_PORT);
        for (uint32_t slot = 0; slot < WINDOW; ++slot)
        {
            Frame frame = Frame::Zeroed(UDP_PAYLOAD_OFFSET + PAYLOAD_BYTES);
            WriteUdpHeaders(frame.Data(), {}, {0, 0, UDP_PORT}, PAYLOAD_BYTES);
            hosts[i].endpoint->Send(std::move(frame), i * stagger);
        }
    }
    const double start = GetCpuSeconds();
    Simulator::Run();
    const double seconds = GetCpuSeconds() - start;
    const auto crossings = static_cast<double>(network.GetCounters().crossings);
    Simulator::Destroy();
    return seconds / crossings;
}

void
Tick(uint64_t remaining)
{
    if (remaining > 1)
    {
        Simulator::Schedule(NanoSeconds(16), &Tick, remaining - 1);
    }
}

/// @return CPU seconds an event, with as many pending as eight hosts have links
double
MeasureBareEvent()
{
    constexpr uint64_t PENDING = 16;
    for (uint64_t i = 0; i < PENDING; ++i)
    {
        Simulator::Schedule(NanoSeconds(i), &Tick, CROSSINGS / PENDING);
    }
    const double start = GetCpuSeconds();
    Simulator::Run();
    const double seconds = GetCpuSeconds() - start;
    Simulator::Destroy();
    return seconds / CROSSINGS;
}

/// @return CPU seconds to make the nodes, links and forwarding tables of a 1,024-host fat tree
double
MeasureSetUp()
{
    const double start = GetCpuSeconds();
    const Network network(MakeFatTree(16));
    for (const NodeId node : network.GetTopology().GetSwitches())
    {
        network.GetRoutes().GetForwardingTable(node);
    }
    const double seconds = GetCpuSeconds() - start;
    Simulator::Destroy();
    return seconds;
}

} // namespace

int
main()
{
    Time::SetResolution(Time::PS);
    const double event = MeasureBareEvent();
    for (const Picoseconds stagger : {0, 7})
    {
        for (const uint32_t hosts : {8, 1024})
        {
            PrintRatio(Concat("A link crossing, ",
                              FormatRounded(hosts),
                              " hosts ",
                              stagger == 0 ? "in step" : "out of step"),
                       "ns of CPU",
                       MeasureCrossing(hosts, stagger) * 1e9,
                       "a bare event of ns-3",
                       event * 1e9);
        }
    }
    std::cout << "  fat-tree:16 with its routes is set up in " << FormatRounded(MeasureSetUp(), 2)
              << " CPU seconds\n";
}
