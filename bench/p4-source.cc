// SPDX-License-Identifier: GPL-2.0-only
//
// The same programs from P4 source and from p4c's JSON, on the same packets, in the engine alone.

#include "bench-ratio.h"

#include "ns3/innet-text.h"
#include "ns3/net-headers.h"
#include "ns3/pisa-engine.h"
#include "ns3/pisa-entries-file.h"
#include "ns3/pisa-import.h"
#include "ns3/test-support.h"

#include <algorithm>
#include <array>
#include <random>

using namespace ns3::innet;
using namespace ns3::innet::pisa;

namespace
{

using Packets = std::vector<std::vector<uint8_t>>;

constexpr int ROUNDS = 15;
constexpr uint32_t PACKETS = 100'000;

/// Takes what an engine sends, and counts its bytes.
struct Sink : EngineHost
{
    bool Admit(uint32_t /* port */, QueueStay& /* stay */) override
    {
        return true;
    }

    uint8_t* Allocate(uint32_t size) override
    {
        bytes += size;
        return room.data();
    }

    void Send(uint32_t /* port */) override
    {
    }

    void Return(const Carry& /* carry */) override
    {
    }

    void Drop(DropCause /* cause */) override
    {
    }

    std::vector<uint8_t> room = std::vector<uint8_t>(MAX_PACKET_BYTES);
    uint64_t bytes = 0;
};

Packets
MakePackets(bool areUdp)
{
    std::mt19937 random(1);
    Packets packets(1024, std::vector<uint8_t>(UDP_PAYLOAD_OFFSET + 64));
    for (std::vector<uint8_t>& packet : packets)
    {
        std::generate(packet.begin(), packet.end(), std::ref(random));
        if (areUdp)
        {
            WriteUdpHeaders(packet.data(), {1, 1, 1}, {2, 0x0a000000U + packet.back(), 2}, 64);
        }
    }
    return packets;
}

/// @return whether both forms sent as many bytes
bool
Compare(const std::string& name, const std::string& commands)
{
    const Packets packets = MakePackets(name == "router");
    const std::string stem = GetSourcePath("test/import/programs/" + name);
    std::array<Engine, 2> engines = {Engine(LoadP4Program(stem + ".p4")),
                                     Engine(LoadP4Program(stem + ".json"))};
    for (Engine& engine : engines)
    {
        engine.Load(ReadEntriesFile(commands, *engine.GetProgram()));
    }
    std::array<Sink, 2> sinks;
    std::array<double, 2> best{};
    for (int round = 0; round < 2 * ROUNDS; ++round)
    {
        const int form = round % 2;
        const double start = GetCpuSeconds();
        for (uint32_t i = 0; i < PACKETS; ++i)
        {
            const std::vector<uint8_t>& packet = packets[i % packets.size()];
            engines[form].Receive({packet.data(), static_cast<uint32_t>(packet.size())},
                                  sinks[form]);
        }
        best[form] = std::max(best[form], PACKETS / (GetCpuSeconds() - start));
    }
    PrintRatio("`" + name + ".p4` in the engine alone",
               "M packets per CPU second",
               best[0] / 1e6,
               "p4c's JSON",
               best[1] / 1e6);
    return sinks[0].bytes == sinks[1].bytes;
}

} // namespace

int
main()
{
    const TemporaryFolder folder;
    const std::string none = folder.Write("none.txt", "");
    bool same =
        Compare("router", folder.Write("routes.txt", "table_add routes forward 10.0.0.0/8 => 1 1"));
    same = Compare("services", GetSourcePath("test/import/programs/services.txt")) && same;
    same = Compare("shapes", none) && same;
    same = Compare("slots", none) && same;
    return same ? 0 : 1;
}
