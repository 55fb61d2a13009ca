// SPDX-License-Identifier: GPL-2.0-only
//
// An IPv4 router that p4c compiled, with 1,024 routes: in a simulated star, and on BMv2.

#include "bench-ratio.h"

#include "ns3/innet-text.h"
#include "ns3/net-headers.h"
#include "ns3/net-network.h"
#include "ns3/pisa-entries-file.h"
#include "ns3/pisa-helper.h"
#include "ns3/pisa-import.h"
#include "ns3/simulator.h"
#include "ns3/test-bmv2-run.h"
#include "ns3/test-support.h"

#include <iostream>

using namespace ns3;
using namespace ns3::innet;

namespace
{

constexpr uint32_t HOSTS = 4;
constexpr uint32_t ROUTES = 1024;
constexpr uint32_t PAYLOAD_BYTES = 128;
constexpr uint64_t PACKETS = 3'000'000;
constexpr uint32_t BMV2_PACKETS = 100'000;

/// @return the network of a route: 10.x.y.0, with a prefix of 24 to 27 bits
uint32_t
NetworkOf(uint64_t route)
{
    return 0x0a000000 + (route % ROUTES << 8);
}

/// Hosts that each send a packet for each that they get, to every route in turn.
class Hosts : public FrameReceiver
{
  public:
    explicit Hosts(const Network& network)
    {
        for (uint32_t route = 0; route < ROUTES; ++route)
        {
            packets.emplace_back(UDP_PAYLOAD_OFFSET + PAYLOAD_BYTES);
            WriteUdpHeaders(packets.back().data(),
                            {1, 1, 1},
                            {2, NetworkOf(route) + 1, 2},
                            PAYLOAD_BYTES);
        }
        for (uint32_t host = 0; host < HOSTS; ++host)
        {
            m_ports.push_back(&GetFramePort(network.GetDevice(host)));
            m_ports.back()->SetReceiver(this, host);
        }
    }

    void ReceiveFrame(Frame /* frame */, uint32_t host, Picoseconds now) override
    {
        if (m_sent < PACKETS)
        {
            const auto& packet = packets[m_sent++ % ROUTES];
            m_ports[host]->Send(Frame::Copy(packet.data(), packet.size()), now);
        }
    }

    std::vector<std::vector<uint8_t>> packets; ///< one for each route

  private:
    std::vector<FramePort*> m_ports;
    uint64_t m_sent = 0;
};

} // namespace

int
main()
{
    Time::SetResolution(Time::PS);
    const std::string json = GetSourcePath("test/import/programs/router.json");
    const TemporaryFolder folder;
    std::string commands;
    for (uint32_t route = 0; route < ROUTES; ++route)
    {
        commands += Concat("table_add routes forward ",
                           FormatIpv4(NetworkOf(route)),
                           "/",
                           24 + route / HOSTS % 4,
                           " => ",
                           route,
                           " ",
                           route % HOSTS,
                           "\n");
    }
    const std::string entries = folder.Write("commands.txt", commands);
    const auto program = std::make_shared<const pisa::Program>(pisa::LoadP4Program(json));
    const Network network(MakeStar(HOSTS));
    PisaHelper("bmv2").Install(network, HOSTS, program, pisa::ReadEntriesFile(entries, *program));
    Hosts hosts(network);
    for (uint32_t i = 0; i < 64 * HOSTS; ++i)
    {
        hosts.ReceiveFrame({}, i % HOSTS, 0);
    }

    const double start = GetCpuSeconds();
    Simulator::Run();
    const double rate = PACKETS / (GetCpuSeconds() - start);
    const bool complete = network.GetCounters().crossings == 2 * PACKETS;
    Simulator::Destroy();
    std::cout << "  imported router: " << FormatRounded(2 * rate, 3) << " link crossings, "
              << FormatRounded(rate, 3) << " packets per CPU second\n";

    std::vector<std::vector<uint8_t>> packets;
    packets.reserve(BMV2_PACKETS);
    for (uint32_t i = 0; i < BMV2_PACKETS; ++i)
    {
        packets.push_back(hosts.packets[i % ROUTES]);
    }
    if (const auto bmv2 = RunOnBmv2(json, entries, packets))
    {
        const double theirs = static_cast<double>(bmv2->departures.size()) / bmv2->cpuSeconds;
        PrintRatio("An imported router, with its hosts and links",
                   "M packets per CPU second",
                   rate / 1e6,
                   "BMv2",
                   theirs / 1e6);
    }
    else
    {
        std::cout << "  simple_switch is not installed, so there is nothing to compare with\n";
    }
    return complete ? 0 : 1;
}
